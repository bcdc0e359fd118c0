/* output.h: a program's two streams, kept in the order in which it wrote to them. */
#ifndef TWILL_VM_OUTPUT_H
#define TWILL_VM_OUTPUT_H

#include "base/text/text.h"

/* Fails if standard output cannot be written. */
void output_write(Chars chars);
void output_write_error(Chars chars);

/* Sends what this thread writes with the two above to a function instead, or with NULL, stops doing
 * so. Gives the one that was set before. */
typedef void OutputFn(Chars chars, bool is_error);
OutputFn *output_divert(OutputFn *to);

/* Call before anything else might write to the same place, or wait for an answer. */
void output_flush(void);

/* Ends the process, from any depth, with all output written. Under a host it fails instead. */
_Noreturn void output_exit(int status);

#endif
