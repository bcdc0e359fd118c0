/* nvrtc_tool ARCHITECTURE < RECIPE compiles a kernel as twill would, and prints the log and the
 * PTX.
 */
#include <stdlib.h>

#include "base/os/file.h"
#include "base/runtime.h"
#include "gpu/driver/driver.h"
#include "gpu/source.h"

int main(int argc, char **argv) {
    runtime_start();
    const Text *recipe = read_whole_file(chars_of("/dev/stdin"));
    if (argc != 2 || !recipe)
        return 2;
    CudaOutput output = {.ptx = text_new(), .log = text_new()};
    nvrtc_load(INT32_MAX);
    nvrtc_compile(source_expand(cuda_driver.prelude, text_chars(recipe))->bytes,
                  (int)strtol(argv[1], NULL, 10), output);
    printf("%s\n== PTX\n%s", output.log->bytes, output.ptx->bytes);
    return 0;
}
