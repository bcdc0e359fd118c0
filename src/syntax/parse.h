/* parse.h: from a source to its tree. */
#ifndef TWILL_SYNTAX_PARSE_H
#define TWILL_SYNTAX_PARSE_H

#include "base/arena.h"
#include "syntax/tree.h"

/* Fails at the first syntax error. The tree points into the source, which must outlive it. */
Tree parse(const Source *source, Arena *arena);

#endif
