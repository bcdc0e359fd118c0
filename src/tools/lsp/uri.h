/* uri.h: between the protocol's names for files and twill's. Results are temporaries. */
#ifndef TWILL_TOOLS_LSP_URI_H
#define TWILL_TOOLS_LSP_URI_H

#include "vm/module.h"

/* The URI must end in a NUL. One that names no file gives a name in the working directory. */
Chars path_of_uri(Chars uri);

/* An editor can open only files, so a std module that is built in is first copied to the user's
 * cache. NULL if that cannot be done. */
const char *uri_of_module(const Module *module);

#endif
