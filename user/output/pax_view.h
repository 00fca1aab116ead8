/* SPDX-License-Identifier: MIT */
/* Who holds each part of the PMU, for people and as JSON. */
#ifndef SEP_OUTPUT_PAX_VIEW_H
#define SEP_OUTPUT_PAX_VIEW_H

#include <jansson.h>

#include "util/device.h"

void pax_view_print(const struct pax_holder holders[PAX_RESOURCES]);
/* A new array, with each resource's name and holder. */
json_t *pax_view_json(const struct pax_holder holders[PAX_RESOURCES]);

#endif
