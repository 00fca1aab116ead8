/* SPDX-License-Identifier: MIT */
/* The files in assets/, joined into all of a page but its data. */
#ifndef SEP_PAGE_ASSETS_H
#define SEP_PAGE_ASSETS_H

extern const char page_before_data[], page_after_data[];
/* Only for a page with sheets. It goes between the other two. */
extern const char page_sheet_assets[];

#endif
