/* nvrtc.inc: the part of NVRTC that twill uses, as rows for bindings.h. */
// clang-format off
TYPE(nvrtcResult, unsigned)
TYPE(nvrtcProgram, struct _nvrtcProgram *)

NUMBER(NVRTC_SUCCESS, 0)

CALL(nvrtcResult, nvrtcVersion, (int *, int *))
CALL(const char *, nvrtcGetErrorString, (nvrtcResult))
CALL(nvrtcResult, nvrtcCreateProgram, (nvrtcProgram *, const char *, const char *, int,
                                       const char *const *, const char *const *))
CALL(nvrtcResult, nvrtcDestroyProgram, (nvrtcProgram *))
CALL(nvrtcResult, nvrtcCompileProgram, (nvrtcProgram, int, const char *const *))
CALL(nvrtcResult, nvrtcGetProgramLogSize, (nvrtcProgram, size_t *))
CALL(nvrtcResult, nvrtcGetProgramLog, (nvrtcProgram, char *))
CALL(nvrtcResult, nvrtcGetPTXSize, (nvrtcProgram, size_t *))
CALL(nvrtcResult, nvrtcGetPTX, (nvrtcProgram, char *))
CALL(nvrtcResult, nvrtcGetCUBINSize, (nvrtcProgram, size_t *))
CALL(nvrtcResult, nvrtcGetCUBIN, (nvrtcProgram, char *))
