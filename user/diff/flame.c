// SPDX-License-Identifier: MIT
/* A differential flame graph, as one SVG file that needs nothing else. */
#include <string.h>

#include "analyze/phrases.h"
#include "diff/view.h"
#include "output/overview_view.h"

#define LEAST_PERCENT 0.05 /* of the width, for a frame to be drawn */
#define ROW_HEIGHT 18
#define MARGIN 12
#define WRAP_BYTES 150

/* Names are only ever the text of an element, so the script reads nothing but numbers. */
static const char style[] =
	"<style>text{font:12px sans-serif;fill:#1b1b1b}.head{font-size:16px;font-weight:bold}"
	".note{fill:#555}.frame{cursor:pointer}.frame text{pointer-events:none}"
	".frame rect{stroke:#fff}.frame:hover rect{stroke:#000}</style>\n";
static const char script[] =
	"<script><![CDATA[\n"
	"const frames = [...document.querySelectorAll('.frame')].map(node => ({\n"
	"  node, x: parseFloat(node.getAttribute('x')), width: parseFloat(node.getAttribute('width'))\n"
	"}));\n"
	"function zoom(to) {\n"
	"  for (const frame of frames) {\n"
	"    const left = Math.max(0, (frame.x - to.x) / to.width);\n"
	"    const right = Math.min(1, (frame.x + frame.width - to.x) / to.width);\n"
	"    frame.node.style.display = right - left > 1e-4 ? '' : 'none';\n"
	"    frame.node.setAttribute('x', 100 * left + '%');\n"
	"    frame.node.setAttribute('width', 100 * Math.max(0, right - left) + '%');\n"
	"  }\n"
	"}\n"
	"for (const frame of frames) frame.node.addEventListener('click', () => zoom(frame));\n"
	"addEventListener('keydown', event => event.key == 'Escape' && zoom(frames[0]));\n"
	"]]></script>\n";

struct box {
	double x, width; /* in percent */
	uint32_t level;
};

struct flame {
	const struct comparison *comparison;
	struct changes changes; /* the root, which has no match, and the frames that are drawn */
	VEC(struct box) boxes; /* for each of those */
	VEC(char *) notes; /* the lines above the graph */
	uint32_t levels;
	double greatest; /* of the real changes */
};

static void flame_free(struct flame *flame)
{
	vec_for_each(note, &flame->notes)
		free(*note);
	vec_free(&flame->notes);
	vec_free(&flame->boxes);
	vec_free(&flame->changes);
}

static void xml_print(FILE *out, const char *raw)
{
	CLEANUP_FREE char *text = text_printable(raw);

	for (const char *at = text; *at; at++) {
		/* U+FFFE and U+FFFF are UTF-8, but not XML. */
		if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
			fprintf(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
			at += 2;
		} else if (strchr("<>&\"'", *at)) {
			fprintf(out, "&#%d;", *at);
		} else {
			fputc(*at, out);
		}
	}
}

/* Both traces count, so that code which only one of them ran is seen. */
static double width_of(const struct comparison *comparison, const struct amount amounts[2])
{
	double sum = 0, whole = 0;

	for (size_t side = 0; side < 2; side++) {
		sum += comparison_figure(comparison, side, amounts[side]);
		whole += comparison_figure(comparison, side, comparison->bases[side].all);
	}
	return 100 * sum / whole;
}

static void boxes_lay(struct flame *flame)
{
	const struct comparison *comparison = flame->comparison;
	const struct call_tree *trees = comparison->trees;
	/* For each node, where its next child begins. */
	CLEANUP_FREE double *cursors = xcalloc(trees[0].nodes.count + 1, sizeof(*cursors));

	vec_push(&flame->changes,
		 { .amounts = { comparison->bases[0].all, comparison->bases[1].all } });
	vec_push(&flame->boxes, { .width = 100 });
	flame->levels = 1;
	for (size_t i = 1; i < trees[0].nodes.count;) {
		const struct call_node *node = &trees[0].nodes.items[i];
		struct change change = {
			.match = &comparison->matching.matches.items[node->frame],
			.amounts = { node->total, trees[1].nodes.items[i].total },
		};
		struct box box = { cursors[node->parent], width_of(comparison, change.amounts),
				   node->depth + 1 };

		if (box.width < LEAST_PERCENT) {
			i += node->size;
			continue;
		}
		cursors[node->parent] += box.width;
		cursors[i++] = box.x;
		vec_push(&flame->changes, change);
		vec_push(&flame->boxes, box);
		flame->levels = MAX(flame->levels, box.level + 1);
	}
	comparison_judge(comparison, &flame->changes);
	vec_for_each(change, &flame->changes)
		if (change->is_real)
			flame->greatest = fmax(flame->greatest, fabs(change->size));
}

/* Takes over the text. SVG wraps no lines, so this does. */
static void note_add(struct flame *flame, char *text)
{
	const char *rest = text, *blank;

	while (strlen(rest) > WRAP_BYTES && (blank = memrchr(rest, ' ', WRAP_BYTES))) {
		vec_push(&flame->notes, xasprintf("%.*s", (int)(blank - rest), rest));
		rest = blank + 1;
	}
	vec_push(&flame->notes, xstrdup(rest));
	free(text);
}

static void notes_write(struct flame *flame)
{
	const struct comparison *comparison = flame->comparison;
	const struct filter *filter = comparison->sides[0].profile->request.filter;
	CLEANUP_FREE char *options = filter ? filter_describe(filter, UINT32_MAX) : NULL;

	for (size_t side = 0; side < 2; side++) {
		CLEANUP_FREE char *text = diff_describe_side(comparison, side);

		note_add(flame, xasprintf("%s: %s", side ? "After" : "Before", text));
	}
	if (options)
		note_add(flame, xasprintf("Both are filtered by %s.", options));
	vec_for_each(warning, &comparison->warnings)
		note_add(flame, xstrdup(warning->message));
	note_add(flame,
		 xasprintf("Red is %s after, blue is %s, and grey is within sampling noise "
			   "(at %g for all frames together). Width is the mean of the two.",
			   comparison->is_absolute ? "more" : "a larger share",
			   comparison->is_absolute ? "less" : "a smaller one", comparison->alpha));
	note_add(flame, xstrdup("Point at a frame for its figures. Click to zoom, and click "
				"\"all\" or press Escape to go back."));
}

static struct short_text colour_of(const struct flame *flame, const struct change *change)
{
	struct short_text colour = { "#dcdcdc" };

	if (change->is_real && flame->greatest > 0)
		snprintf(colour.text, sizeof(colour.text), "hsl(%d,85%%,%.0f%%)",
			 change->size > 0 ? 6 : 212,
			 88 - 26 * sqrt(fabs(change->size) / flame->greatest));
	return colour;
}

static void tip_print(FILE *out, const struct comparison *comparison, const struct change *change)
{
	const struct match *match = change->match;

	xml_print(out, match ? match_label(match) : "all");
	if (match && match->name && match->module) {
		fputs(" in ", out);
		xml_print(out, match->module);
	}
	for (size_t side = 0; side < 2; side++) {
		struct amount amount = change->amounts[side];
		double figure = comparison_figure(comparison, side, amount);

		fprintf(out, "&#10;%s: ", side ? "After" : "Before");
		xml_print(out, diff_figure_text(comparison, figure).text);
		fprintf(out, ", %s %s", text_count(amount.samples).text,
			plural(amount.samples, "sample", "samples"));
	}
	fprintf(out, "&#10;Change: %s%s, %s", diff_size_text(comparison, change->size).text,
		comparison->is_absolute ? "" : " points", change_verdict(change));
}

static void box_print(FILE *out, const struct flame *flame, size_t index)
{
	const struct change *change = &flame->changes.items[index];
	const struct box *box = &flame->boxes.items[index];
	CLEANUP_FREE char *label = name_shorten(change->match ? match_label(change->match) : "all");

	/* An inner svg element clips its text, at any zoom. */
	fprintf(out,
		"<svg class=\"frame %s\" x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\"><title>",
		change_verdict(change), box->x, box->level * ROW_HEIGHT, box->width, ROW_HEIGHT);
	tip_print(out, flame->comparison, change);
	fprintf(out,
		"</title><rect width=\"100%%\" height=\"%d\" fill=\"%s\"/><text x=\"4\" y=\"13\">",
		ROW_HEIGHT, colour_of(flame, change).text);
	xml_print(out, label);
	fputs("</text></svg>\n", out);
}

void diff_print_svg(FILE *out, const struct diff_view *view)
{
	CLEANUP(flame_free) struct flame flame = { .comparison = view->comparison };
	size_t y = MARGIN + ROW_HEIGHT;

	boxes_lay(&flame);
	notes_write(&flame);
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n%s"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text class=\"head\" x=\"1%%\" y=\"%zu\">What changed, by call path</text>\n",
		(flame.notes.count + flame.levels + 1) * ROW_HEIGHT + 3 * MARGIN, style, y);
	vec_for_each(note, &flame.notes) {
		y += ROW_HEIGHT;
		fprintf(out, "<text class=\"note\" x=\"1%%\" y=\"%zu\">", y);
		xml_print(out, *note);
		fputs("</text>\n", out);
	}
	fprintf(out, "<svg x=\"1%%\" y=\"%zu\" width=\"98%%\">\n", y + MARGIN);
	for (size_t i = 0; i < flame.boxes.count && !ferror(out); i++)
		box_print(out, &flame, i);
	fprintf(out, "</svg>\n%s</svg>\n", script);
}
