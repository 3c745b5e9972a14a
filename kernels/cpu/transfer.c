#include "cpu/streaming.h"

#include "operations/transfer.h"
