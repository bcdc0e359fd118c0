/* settings.h: the TWILL_ variables of the environment that choose how programs run. */
#ifndef TWILL_API_SETTINGS_H
#define TWILL_API_SETTINGS_H

/* For this thread's runtime, and the first time for the process too. Fails if one is wrong. */
void settings_read_environment(void);

/* "portable, avx2", as a temporary. */
const char *instruction_sets_text(void);

#endif
