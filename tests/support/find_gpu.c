/* Succeeds if there is a usable GPU; otherwise says why and exits with the status for a skip. */
#include "support/support.h"

int main(void) {
    require_gpu();
    return 0;
}
