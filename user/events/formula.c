// SPDX-License-Identifier: MIT
#include "events/formula.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "events/events.h"

/* In postfix order. */
struct formula_step {
	enum {
		STEP_NUMBER,
		STEP_EVENT,
		STEP_SECONDS,
		STEP_OPERATOR,
	} kind;
	union {
		double number;
		size_t event;
		char symbol;
	};
};

/*
 * A function is pending as a parenthesis is: by its capital until its comma, and then by the small
 * letter, which is also its step.
 */
#define OPENINGS "(MRmr"

/* An operator waits in pending until its right side is complete. */
struct parser {
	struct formula *formula;
	const char *at;
	char pending[FORMULA_DEPTH_MAX];
	size_t depth;
};

/* Takes the word if it comes next. */
static bool parser_accept(struct parser *parser, const char *word)
{
	parser->at += strspn(parser->at, " ");
	if (strncmp(parser->at, word, strlen(word)) != 0)
		return false;
	parser->at += strlen(word);
	return true;
}

static size_t event_intern(struct formula *formula, const char *text, size_t length)
{
	char *name = xasprintf("%.*s", (int)length, text);

	for (size_t i = 0; i < formula->events.count; i++) {
		if (!strcmp(formula->events.items[i], name)) {
			free(name);
			return i;
		}
	}
	vec_push(&formula->events, name);
	return formula->events.count - 1;
}

static bool operand_parse(struct parser *parser)
{
	struct formula_step step = { .kind = STEP_NUMBER };
	char *end;

	if (parser_accept(parser, "[")) {
		end = strchr(parser->at, ']');
		if (!end || end == parser->at)
			return false;
		step.kind = STEP_EVENT;
		step.event = event_intern(parser->formula, parser->at, (size_t)(end - parser->at));
		parser->at = end + 1;
	} else if (parser_accept(parser, "seconds")) {
		step.kind = STEP_SECONDS;
	} else if (parser_accept(parser, "tsc_hz")) {
		step.number = cpu_tsc_hz();
	} else if (isdigit((unsigned char)*parser->at)) {
		step.number = strtod(parser->at, &end);
		parser->at = end;
	} else {
		return false;
	}
	vec_push(&parser->formula->steps, step);
	return true;
}

static int precedence(char symbol)
{
	return strchr(OPENINGS, symbol) ? 0 : symbol == '+' || symbol == '-' ? 1 : 2;
}

static void pending_flush(struct parser *parser, int lowest)
{
	while (parser->depth && precedence(parser->pending[parser->depth - 1]) >= lowest)
		vec_push(&parser->formula->steps,
			 (struct formula_step){ .kind = STEP_OPERATOR,
						.symbol = parser->pending[--parser->depth] });
}

static bool pending_push(struct parser *parser, char symbol)
{
	if (parser->depth == FORMULA_DEPTH_MAX)
		return false;
	parser->pending[parser->depth++] = symbol;
	return true;
}

static bool openings_parse(struct parser *parser)
{
	for (;;) {
		char symbol = parser_accept(parser, "(")      ? '(' :
			      parser_accept(parser, "max(")   ? 'M' :
			      parser_accept(parser, "ratio(") ? 'R' :
								'\0';

		if (!symbol)
			return true;
		if (!pending_push(parser, symbol))
			return false;
	}
}

static bool closings_parse(struct parser *parser)
{
	while (parser_accept(parser, ")")) {
		char opening;

		pending_flush(parser, 1);
		if (!parser->depth)
			return false;
		opening = parser->pending[--parser->depth];
		if (isupper((unsigned char)opening))
			return false;
		if (opening != '(')
			vec_push(&parser->formula->steps,
				 (struct formula_step){ .kind = STEP_OPERATOR, .symbol = opening });
	}
	return true;
}

static bool comma_take(struct parser *parser)
{
	char *opening;

	pending_flush(parser, 1);
	if (!parser->depth)
		return false;
	opening = &parser->pending[parser->depth - 1];
	if (!isupper((unsigned char)*opening))
		return false;
	*opening = (char)tolower((unsigned char)*opening);
	return true;
}

static bool parser_run(struct parser *parser)
{
	while (parser->formula->steps.count < FORMULA_STEPS_MAX) {
		if (!openings_parse(parser) || !operand_parse(parser) || !closings_parse(parser))
			return false;
		if (!*parser->at) {
			pending_flush(parser, 1);
			return !parser->depth;
		}
		if (parser_accept(parser, ",")) {
			if (!comma_take(parser))
				return false;
			continue;
		}
		if (!strchr("+-*/", *parser->at))
			return false;
		pending_flush(parser, precedence(*parser->at));
		if (!pending_push(parser, *parser->at++))
			return false;
	}
	return false;
}

struct error *formula_create(const char *text, struct formula **formula)
{
	struct parser parser = { .formula = xcalloc(1, sizeof(**formula)), .at = text };

	*formula = NULL;
	if (!parser_run(&parser)) {
		formula_destroy(parser.formula);
		return error_create("the formula '%.80s' is malformed or too long at character %td",
				    text, parser.at - text + 1);
	}
	*formula = parser.formula;
	(*formula)->text = xstrdup(text);
	return NULL;
}

void formula_destroy(struct formula *formula)
{
	if (!formula)
		return;
	vec_for_each(name, &formula->events)
		free(*name);
	vec_free(&formula->events);
	vec_free(&formula->steps);
	free(formula->text);
	free(formula);
}

static double operator_apply(char symbol, double left, double right)
{
	switch (symbol) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case 'm':
		return isnan(left) || left > right ? left : right;
	case 'r':
		return right == 0 ? 0 * left : left / right;
	default:
		return right == 0 ? NAN : left / right;
	}
}

double formula_evaluate(const struct formula *formula, const double *values,
			const uint32_t *indexes, double seconds)
{
	/* Every value but the top one is the left side of an operator that was pending. */
	double stack[FORMULA_DEPTH_MAX + 1] = { 0 };
	size_t depth = 0;

	vec_for_each(step, &formula->steps) {
		if (step->kind == STEP_NUMBER) {
			stack[depth++] = step->number;
		} else if (step->kind == STEP_EVENT) {
			stack[depth++] = values[indexes[step->event]];
		} else if (step->kind == STEP_SECONDS) {
			stack[depth++] = seconds;
		} else if (depth >= 2) {
			depth--;
			stack[depth - 1] =
				operator_apply(step->symbol, stack[depth - 1], stack[depth]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}
