/* The HSA functions to wrap. */
#ifndef HSA_PROTOTYPES_H
#define HSA_PROTOTYPES_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>

#endif
