/* libhdf5 is seldom built for threads, and prints its errors. Every call to it stands between
 * hdf5_enter and hdf5_leave, which take turns and keep it quiet. */
#ifndef IO_HDF5_LIBRARY_H
#define IO_HDF5_LIBRARY_H

#include <hdf5.h>
#include <stdbool.h>

/* The host program's own error handler, which is put back. */
struct hdf5_visit {
    H5E_auto2_t handler;
    void *handler_data;
};

struct hdf5_visit hdf5_enter(void);
void hdf5_leave(struct hdf5_visit visit);

/* After a corrupt file, libhdf5 1.10 leaks and complains of that at exit, unless it stays quiet. */
void hdf5_leave_after_opening(struct hdf5_visit visit, bool opened);

/* How we open and create files. */
hid_t hdf5_access_list(void);

/* Closes anything. Takes the negative result of a call that failed. */
void hdf5_release(hid_t id);

#endif
