/* A dataset may keep its values in other files. Where one of them is missing, busy or too short,
 * libhdf5 reads zeros and says nothing. */
#ifndef IO_HDF5_SOURCES_H
#define IO_HDF5_SOURCES_H

#include "io/hdf5/library.h"

/* Refuses such a dataset. Call it within WITH_HDF5, with a `depth` of 0. */
bool hdf5_has_sources(hid_t dataset, int depth, struct error *error);

#endif
