/* What Hurray's standard C ABI lacks. */
#ifndef HURRAY_EXT_H
#define HURRAY_EXT_H

#include "hurray.h"

#define HURRAY_ERR_EXT_INVALID_DATA (-100)
#define HURRAY_ERR_EXT_INVALID_ARGUMENT (-101)
#define HURRAY_ERR_EXT_UNSUPPORTED (-102)
#define HURRAY_ERR_EXT_LIMIT_EXCEEDED (-103)
#define HURRAY_ERR_EXT_OUT_OF_MEMORY (-104)
#define HURRAY_ERR_EXT_NOT_FOUND (-105)
#define HURRAY_ERR_EXT_IO (-106)

#endif /* HURRAY_EXT_H */
