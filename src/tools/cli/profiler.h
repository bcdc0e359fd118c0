/* profiler.h: `twill run --profile`. A thread samples the profile of base/profile.h a thousand
 * times a second, by the wall clock. */
#ifndef TWILL_TOOLS_CLI_PROFILER_H
#define TWILL_TOOLS_CLI_PROFILER_H

/* Call before any code runs. It arranges for profiler_finish() at exit. */
void profiler_start(void);

/* Writes the report to standard error, if there is one to write. Any thread may call it. */
void profiler_finish(void);

#endif
