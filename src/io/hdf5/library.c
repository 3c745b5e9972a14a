#include "io/hdf5/library.h"

#include <pthread.h>

/* Global because the state that it guards, libhdf5's, is global. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

struct hdf5_visit hdf5_enter(void) {
    struct hdf5_visit visit = {0};
    pthread_mutex_lock(&turn);
    H5Eget_auto2(H5E_DEFAULT, &visit.handler, &visit.handler_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return visit;
}

void hdf5_leave(struct hdf5_visit visit) {
    H5Eset_auto2(H5E_DEFAULT, visit.handler, visit.handler_data);
    pthread_mutex_unlock(&turn);
}

void hdf5_leave_after_opening(struct hdf5_visit visit, bool opened) {
    hdf5_leave(opened ? visit : (struct hdf5_visit){0});
}

hid_t hdf5_access_list(void) {
    const hid_t list = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 10, 7)
    /* Cluster file systems often refuse locks, and we never change a file in place. */
    H5Pset_file_locking(list, false, true);
#endif
    return list;
}

void hdf5_release(hid_t id) {
    if (id >= 0)
        H5Idec_ref(id);
}
