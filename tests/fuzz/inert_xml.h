/* inert_platform_text, for C. */
#ifndef TESTS_FUZZ_INERT_XML_H
#define TESTS_FUZZ_INERT_XML_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The text, or else why the file is refused. The caller frees it. */
char *inert_xml(const char *path, bool *is_refused);

#ifdef __cplusplus
}
#endif

#endif
