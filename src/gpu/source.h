/* source.h: puts the text of a kernel together, from files that the build embeds.
 *
 * A recipe is C text, in which two directives stand for a file of src/ and all that it includes:
 *
 *     #include "gpu/text/fold.cl"
 *     #include_for f32 "gpu/text/exact.cl"
 *
 * The second is for kernel/math/, which is written for one float type at a time. OpenCL C has no
 * namespaces, so each name in those files gets the type as a suffix: vec_exp becomes vec_exp_f32.
 * A name that has such a suffix already is left alone, and so reaches the other type. */
#ifndef TWILL_GPU_SOURCE_H
#define TWILL_GPU_SOURCE_H

#include "base/text/text.h"

typedef struct {
    const char *name; /* from src/ */
    const unsigned char *text;
    size_t length;
} KernelFile;

/* Ends with an entry that has no name. */
extern const KernelFile kernel_files[];

/* The prelude is a file's name. */
Text *source_expand(const char *prelude, Chars recipe);

#endif
