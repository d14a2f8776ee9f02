#include "tests/fuzz/inert_xml.h"

#include "sim/timing/simgrid_text.h"

#include <cstring>
#include <stdexcept>

// A logic_error, such as a position out of range, is a fault and is not caught.
char *inert_xml(const char *path, bool *is_refused) {
    try {
        *is_refused = false;
        return strdup(inert_platform_text(path).c_str());
    } catch (const std::runtime_error &refusal) {
        *is_refused = true;
        return strdup(refusal.what());
    }
}
