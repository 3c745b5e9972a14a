/* libhdf5 is seldom built for threads, and prints its errors. Every call to it is made within
 * WITH_HDF5, which takes turns and keeps it quiet. A call that is given the identifier from a
 * failed one fails too, so only the last of a chain needs a check. */
#ifndef IO_HDF5_LIBRARY_H
#define IO_HDF5_LIBRARY_H

#include <hdf5.h>

#include "base/error.h"

/* The host program's own error handler is put back afterwards. */
#define WITH_HDF5(statement)                                                                       \
    do {                                                                                           \
        hdf5_lock();                                                                               \
        H5E_BEGIN_TRY {                                                                            \
            statement;                                                                             \
        }                                                                                          \
        H5E_END_TRY;                                                                               \
        hdf5_unlock();                                                                             \
    } while (0)

void hdf5_lock(void);
void hdf5_unlock(void);

/* A file access list that takes no locks, where this libhdf5 has the choice. */
hid_t hdf5_without_locks(void);

/* Opens a file for reading, and keeps writers out while it is open; or returns a negative value. */
hid_t hdf5_open_file(const char *path, struct error *error);

#endif
