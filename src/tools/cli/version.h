/* version.h: facts about this copy of twill. Texts are temporaries. */
#ifndef TWILL_TOOLS_CLI_VERSION_H
#define TWILL_TOOLS_CLI_VERSION_H

/* "Twill X.Y.Z" */
const char *version_text(void);

/* The system and the processor's family, such as "Linux x86_64". */
const char *platform_text(void);

/* Absolute, or NULL if the system does not say. */
const char *binary_path(void);

#endif
