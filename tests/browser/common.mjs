// SPDX-License-Identifier: MIT
// What the page's tests share. They run in an empty folder, with BUILD set.
import { deepEqual, equal, ok } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import process from 'node:process';

import { Browser } from './chromium.mjs';

/** When a trace of make-trace starts. */
export const START_NS = 5e9;
export const MAX_PAGE_BYTES = 5e6;
const MAX_OUTPUT = 2 ** 28;

/**
 * @typedef {object} ReportRow
 * @property {string} function
 * @property {boolean} inlined
 * @property {number} samples
 * @property {number} total_samples
 * @property {number} percent
 * @property {?string} file
 * @property {?number} line
 */

export const browser = new Browser();

/**
 * Writes sep.tb with one of the tools.
 * @param {string} tool
 * @param {string[]} words
 * @param {string[]} lines for its standard input
 */
export function traceMake(tool, words, lines) {
	const options = { input: lines.join('\n'), encoding: /** @type {const} */ ('latin1'), maxBuffer: MAX_OUTPUT };

	writeFileSync('sep.tb', execFileSync(`${process.env.BUILD}/tools/${tool}`, words, { ...options, stdio: 'pipe' }), 'latin1');
}

/** @param {...string} options */
export function report(...options) {
	return execFileSync(`${process.env.BUILD}/sep`, ['report', ...options], { encoding: 'utf8', maxBuffer: MAX_OUTPUT, stdio: 'pipe' });
}

/**
 * @param {...string} options
 * @returns {ReportRow[]}
 */
export function reportRows(...options) {
	return JSON.parse(report('--format', 'json', ...options)).rows;
}

/** @param {...string} options */
export async function pageOpen(...options) {
	report('--format', 'html', '-o', 'page.html', ...options);
	equal(await browser.open('page.html'), 'ready', await browser.text('#status'));
}

/**
 * Some columns of the rows that a table shows.
 * @param {string} id
 * @param {...string} titles
 */
export function tableRead(id, ...titles) {
	return browser.run((box, wanted) => {
		const all = Array.from(document.querySelectorAll(`#${box} th`), cell => cell.textContent);

		return Array.from(document.querySelectorAll(`#${box} tbody tr`),
			row => wanted.map(title => row.children[all.indexOf(title)].textContent ?? ''));
	}, id, titles);
}

/**
 * Rows of equal weight may come in any order.
 * @param {unknown[][]} actual
 * @param {unknown[][]} expected
 */
export function sameRows(actual, expected) {
	ok(expected.length, 'there is nothing to compare');
	deepEqual(actual.map(row => row.join(' ')).sort(), expected.map(row => row.join(' ')).sort());
}

/** @param {number} count */
export function grouped(count) {
	return count.toLocaleString('en-US');
}

/**
 * The page's table of functions is the text report's, figure for figure. The trace has stacks.
 * @param {...string} options that mean what is chosen on the page
 */
export async function functionsExpect(...options) {
	const lines = report('--limit', 'all', ...options).split('\n').filter(line => /^ +[<>]?[\d.]+% /.test(line));

	sameRows(await tableRead('functions', 'Self', 'Total', 'Samples', 'Module', 'Function'), lines.map(line => line.trim().split(/ +/)));
}

/**
 * @param {string} lane the start of its label
 * @param {number} part of the time in view
 */
export async function lanePoint(lane, part) {
	const { y } = await browser.box('.lane', lane), { left, width } = await browser.box('#overlay');

	return { x: left + part * width, y };
}

/**
 * @param {string} lane
 * @param {number} part
 */
export async function laneTip(lane, part) {
	await browser.mouse('mouseMoved', await lanePoint(lane, part), false);
	return browser.text('#tip div');
}

/**
 * Types a range's two ends.
 * @param {string} from
 * @param {string} until
 */
export async function rangeType(from, until) {
	for (const [id, text] of [['from', from], ['until', until]]) {
		await browser.run(name => /** @type {HTMLInputElement} */ (document.getElementById(name)).select(), id);
		await browser.send('Input.insertText', { text });
		await browser.press('Enter');
	}
}

/** The chosen range, as --time takes it. */
export function rangeRead() {
	return browser.run(() => ['from', 'until'].map(id => /** @type {HTMLInputElement} */ (document.getElementById(id)).value).join('-'));
}
