#include "base/os/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/error.h"
#include "base/fork_lock.h"

FORK_SAFE_MUTEX(lock)

/* Returns false with the reason in dlerror(). */
static bool bind_functions(const Library *library) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; handle && i < library->count; i++) {
        void *address = dlsym(handle, library->functions[i].name);
        if (!address)
            return false;
        memcpy(library->functions[i].pointer, &address, sizeof address);
    }
    return handle != NULL;
}

void library_load(Library *library) {
    pthread_mutex_lock(&lock);
    bool is_loaded = library->is_loaded = library->is_loaded || bind_functions(library);
    pthread_mutex_unlock(&lock);
    if (!is_loaded)
        fail("%s needs the library %s, which cannot be loaded: %s", library->purpose, library->file,
             dlerror());
}
