// SPDX-License-Identifier: MIT
// Pages of particular traces: with waits, with odd names, and with nothing.
import { deepEqual, equal, match, ok } from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';

import { START_NS, browser, lanePoint, laneTip, pageOpen, rangeType, tableRead, traceMake } from './common.mjs';

/** @type {(fromMs: number, ms: number, event: number) => string} */
const wait = (fromMs, ms, event) => `wait|${START_NS + fromMs * 1e6}|${ms * 1e6}|${event}|0x110|1`;

/**
 * @param {number} kind enum trace_waits
 * @param {...string} more lines
 */
function waitsMake(kind, ...more) {
	traceMake('make-trace', [], [
		'stacks|1', `waits|${kind}`, 'event|cycles|1000|3', 'session|1|1|app', 'module|1|1|/bin/app|A', 'module|2|2',
		'symbol|1|0x100|0x100|work', 'symbol|1|0x200|0x100|lock', 'symbol|1|0x300|0x100|nap', 'symbol|2|0x100|0x100|schedule',
		'thread|7|7|1|worker|app', 'mapping|1', 'stack|0|0', 'samples|200|0x110|1000', 'rewind|-500', 'samples|300|0x110|1000',
		'mapping|2', 'stack|0|0|1:0x210|1:0x110', wait(200.25, 399.75, 254), wait(600, 100, 255),
		'thread|7|8|1|sleeper|app', 'stack|0|0|1:0x310', wait(0, 900, 254), ...more, 'totals|0|500|500|0|0|0|0', 'end',
	]);
}

/**
 * Whether a lane is painted in a colour of the style.
 * @param {string} lane
 * @param {number} part
 * @param {string} colour
 */
async function laneHas(lane, part, colour) {
	return browser.run(({ x, y }, name) => {
		const canvas = /** @type {HTMLCanvasElement} */ (document.elementFromPoint(x, y)), box = canvas.getBoundingClientRect();
		const pixel = canvas.getContext('2d')?.getImageData(x - box.left, y - box.top, 1, 1).data ?? new Uint8Array();

		return `#${Array.from(pixel.slice(0, 3), byte => byte.toString(16).padStart(2, '0')).join('')}` ===
			getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
	}, await lanePoint(lane, part), colour);
}

export const checks = {
	async 'a thread\'s lane shows its state'() {
		waitsMake(2);
		await pageOpen();
		for (const [part, state] of /** @type {const} */ ([[0.1, 'running'], [0.4, 'blocked'], [0.65, 'runnable'], [0.9, 'running']])) {
			match(await laneTip('worker', part), new RegExp(`s\n${state}: 100.0%$`));
			ok(await laneHas('worker', part, state), state);
		}
		match(await laneTip('sleeper', 0.5), /blocked: 100/);
		ok(!await laneHas('sleeper', 0.95, 'running'));
		match(await browser.text('#findings'), /blocked for 1\.30 s in all, 69\.2% of it under nap.*for a CPU for 100 ms/);
	},

	async 'blocked and runnable time are events, and a range takes its part of a wait'() {
		await browser.choose('event', 'runnable');
		equal(await browser.text('#selected'), '1 wait, 100 ms');
		await browser.choose('event', 'blocked');
		await rangeType('0.1', '0.3');
		equal(await browser.text('#selected'), '1 wait, 300 ms');
		await browser.click('#functions td', 'schedule');
		deepEqual(await tableRead('callers', 'Time', 'Caller'), [['200 ms', 'nap'], ['99.8 ms', 'lock']]);
	},

	async 'the options clip waits too, and may leave only waits'() {
		await pageOpen('-e', 'blocked', '--thread', 'sleeper', '--time', '0.1-0.3', '--time', '0.2-0.35', '--time', '0.8-');
		equal(await browser.text('#selected'), '1 wait, 350 ms');
		waitsMake(1);
		await pageOpen();
		match(await browser.text('#trust'), /Wake-ups were not recorded/);
	},

	async 'after a loss of waits, only a sample says that a thread ran'() {
		waitsMake(2, wait(990, 5, 254), `gap|9|0xffffffff|${START_NS + 9e8}|${START_NS + 91e7}|1`);
		await pageOpen();
		ok(await laneHas('worker', 0.95, 'running'));
		ok(!await laneHas('sleeper', 0.95, 'running'));
		match(await laneTip('sleeper', 0.905), /waits lost/);
	},

	async 'names stay text'() {
		const name = '</script><img src=x onerror=alert(1)><!--&amp;"\\xff\\x1b\\x0a\\xe2\\x80\\xaeé';

		traceMake('make-trace', [], [
			'stacks|1', `event|${name}|1|3`, `session|1|1|${name}`, `note|0|${name}|${name}`, `module|1|1|${name.replace('/', '')}|A`,
			`symbol|1|0x100|0x100|${name}`, `location|1|0x110||${name}|1`, `thread|7|7|1|${name}|${name}`, `place|1|1|/a|${name}`,
			'mapping|1', 'stack|0|0|1:0x110', 'samples|10|0x110|1', `mark|${START_NS}|${name}`, 'end',
		].map(line => line.replaceAll('é', '\\xc3\\xa9')));
		await pageOpen();
		await browser.click('#by-thread');
		await browser.mouse('mouseMoved', await browser.box('#frames div', '</'), false);
		for (const place of ['#title', '#findings', '#trust', '#event', '#process', '#marks', '#lanes', '#frames', '#tip', '#functions', '#lines', '#callers'])
			ok((await browser.text(place)).includes(name), place);
		deepEqual(await browser.texts('img'), []);
	},

	async 'a trace without samples, or without stacks, has a page'() {
		const lines = ['event|cycles|1|3', 'session|1|1|app', 'module|1|1|/a/lib|A', 'module|2|1|/b/lib|B', 'thread|7|7|1|app|app'];

		traceMake('make-trace', [], [...lines, 'end']);
		await pageOpen();
		match(await browser.text('#findings'), /no samples/);
		traceMake('make-trace', [], [...lines, 'mapping|1', 'samples|3|0x10|1', 'mapping|2', 'samples|1|0x20|1', 'end']);
		await pageOpen();
		deepEqual(await browser.texts('#frames div'), ['all', 'lib', '/b/lib', 'lib+0x10', 'lib+0x20']);
		match(await browser.text('#flame-hint'), /no stacks/);
	},

	async 'a page whose data is damaged says so'() {
		writeFileSync('page.html', readFileSync('page.html', 'latin1').replace(/(octet-stream>\n.*\n).*\n/, '$1'), 'latin1');
		equal(await browser.open('page.html'), 'failed');
		match(await browser.text('#status'), /its data is damaged/);
	},
};
