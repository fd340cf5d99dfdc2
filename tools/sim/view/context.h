/* The contexts that the program sees.
 *
 * A view's primary context is an ordinary real one. Resetting it destroys that, yet a primary context's handle must
 * stay valid, and stay on the stacks that hold it. So the program's handles and stacks are kept here, and the real
 * driver is only told which context is on top. */
#ifndef GPX_SIM_VIEW_CONTEXT_H
#define GPX_SIM_VIEW_CONTEXT_H

#include "view/view.h"

#include <pthread.h>

/* Its address is its handle. It is never freed. */
typedef struct context {
    CUdevice device;
    bool primary;
    _Atomic uint64_t id;     /* 0 while it is not active */
    _Atomic(CUcontext) real; /* NULL likewise */
    _Atomic uint64_t peers;  /* a bit for each device */
    _Atomic unsigned flags;
    pthread_mutex_t life; /* guards `retains`, and is held while the real context is made or destroyed */
    unsigned retains;
    struct context *next;
} context;

/* Each gives NULL if there is none. */
context *top_context(void);
context *find_context(const void *handle);
context *context_behind(CUcontext real_handle);

/* The context must be active. A NULL handle means the current one. */
CUresult active_context(CUcontext handle, context **found);
/* Makes the real driver's current context agree with the top of this thread's stack. */
CUresult bind_top_context(void);

#endif
