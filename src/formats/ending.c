#include "formats/ending.h"

#include <strings.h>

#include "base/error.h"
#include "base/os/path.h"

/* Endings such as .bin, .dat, .ckpt and .model promise nothing, so they are not here. */
static const char *const known[] = {
    /* Tensors and models */
    ".npy .npz .safetensors .pt .pth .pkl .pickle .joblib .h5 .hdf .hdf5 .keras .onnx .pb .tflite",
    ".gguf .ggml .mat .nc .zarr .fits .rds .rda .rdata .jld2 .tfrecord .msgpack .cbor .bson .ubj",
    /* Tables */
    ".csv .tsv .tab .psv .parquet .pq .feather .arrow .ipc .orc .avro .arff .dta .sav .sas7bdat",
    ".xls .xlsx .xlsm .xlsb .ods .sql .sqlite .sqlite3 .duckdb",
    /* Text and documents */
    ".txt .json .jsonl .ndjson .yaml .yml .toml .xml .html .htm .md .tex .ipynb .rtf .doc .docx",
    ".pptx .pdf .ps .eps",
    /* Pictures, sound and film */
    ".svg .svgz .png .jpg .jpeg .gif .bmp .tif .tiff .webp .avif .heic .ico .pbm .pgm .ppm .emf",
    ".wmf .pgf .wav .mp3 .flac .mp4",
    /* Archives */
    ".zip .gz .tgz .bz2 .xz .zst .lz4 .7z .rar .tar",
};

static bool ends_in(Chars path, Chars ending) {
    return path.length >= ending.length &&
           strncasecmp(chars_end(path) - ending.length, ending.bytes, ending.length) == 0;
}

bool has_ending(Chars path, const char *ending) {
    return ends_in(path, chars_of(ending));
}

static bool ends_in_any(Chars path, const char *endings) {
    while (*endings) {
        Chars ending = {.bytes = endings, .length = strcspn(endings, " ")};
        if (ends_in(path, ending))
            return true;
        endings = chars_end(ending) + strspn(chars_end(ending), " ");
    }
    return false;
}

void require_honest_ending(Chars path, const char *allowed, const char *written) {
    if (ends_in_any(path, allowed))
        return;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (ends_in_any(path, known[i]))
            fail("cannot write %s: its ending promises another format than %s", quoted_path(path),
                 written);
}
