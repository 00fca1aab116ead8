// SPDX-License-Identifier: MIT
#include "page/assets.h"

/* clang-format off */
#define BEGIN(symbol) ".pushsection .rodata\n.globl " #symbol "\n" #symbol ":\n"
#define ASSET(name) ".incbin \"user/page/assets/" name "\"\n"
#define TEXT(text) ".ascii \"" text "\"\n"
#define END ".byte 0\n.popsection\n"

__asm__(BEGIN(page_before_data)
	ASSET("head.html")
	TEXT("<style>\\n")
	ASSET("page.css")
	TEXT("</style>\\n")
	ASSET("body.html")
	TEXT("<script id=data type=application/octet-stream>")
	END);

/* It begins inside the data's element, and leaves one open for the next part to close. */
__asm__(BEGIN(page_sheet_assets)
	TEXT("\\n</script>\\n<style>\\n")
	ASSET("sheets.css")
	TEXT("</style>\\n<script>\\n'use strict';\\n")
	ASSET("sheets.js")
	ASSET("topdown.js")
	ASSET("memory.js")
	ASSET("branches.js")
	END);

/* The scripts become one, and share their top-level names. */
__asm__(BEGIN(page_after_data)
	TEXT("\\n</script>\\n<script>\\n'use strict';\\n")
	ASSET("text.js")
	ASSET("data.js")
	ASSET("tree.js")
	ASSET("selection.js")
	ASSET("summary.js")
	ASSET("filters.js")
	ASSET("lanes.js")
	ASSET("timeline.js")
	ASSET("flame.js")
	ASSET("table.js")
	ASSET("functions.js")
	ASSET("main.js")
	TEXT("</script>\\n</html>\\n")
	END);
/* clang-format on */
