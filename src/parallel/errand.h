/* errand.h: a call of a builtin that an item leaves to the caller on rank 0, as a remote procedure
 * call. The caller makes it once the items before have ended, and the item waits for the result. */
#ifndef TWILL_PARALLEL_ERRAND_H
#define TWILL_PARALLEL_ERRAND_H

#include "parallel/parcel/parcel.h"

/* A request is a list of the builtin and its arguments. */
List *request_of(const Args *args);
Args args_of_request(Machine *machine, const List *request);

/* For an item. Gives the builtin's result, or fails as it did. */
Value errand_send(const Args *args);

/* For an item: an errand that does nothing. */
void errand_await_turn(Machine *machine);

/* For the caller. Gives the answer, which the caller owns. */
Blob *errand_do(Machine *machine, const Captives *originals, Chars request);

#endif
