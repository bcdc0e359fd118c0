/* library.h: a shared library that is loaded when it is first needed, so that twill links none. */
#ifndef TWILL_BASE_OS_LIBRARY_H
#define TWILL_BASE_OS_LIBRARY_H

#include "base/common.h"

typedef struct {
    const char *name;
    void *pointer; /* the address of the function pointer that is to hold it */
} LibraryFunction;

typedef struct {
    const char *file;    /* as dlopen() takes it */
    const char *purpose; /* for the message: "X needs the library ..." */
    const LibraryFunction *functions;
    size_t count;
    bool is_loaded;
} Library;

/* Sets the functions' pointers, unless that is done, or fails with the system's reason. It is safe
 * on any thread. A library stays loaded to the end of the process. */
void library_load(Library *library);

#endif
