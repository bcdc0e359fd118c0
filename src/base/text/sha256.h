/* sha256.h: the SHA-256 digest of FIPS 180-4. */
#ifndef TWILL_BASE_TEXT_SHA256_H
#define TWILL_BASE_TEXT_SHA256_H

#include "base/text/text.h"

enum { SHA256_WORDS = 8 };

/* The digest is the words in order, each with its high byte first. */
void sha256(Chars message, uint32_t digest[SHA256_WORDS]);

#endif
