/* SHIM: include ops/lazy/pending.h, and say MIN_LAZY. */
#include "ops/lazy/pending.h"

#define MIN_PENDING MIN_LAZY
