// SPDX-License-Identifier: MIT
// A page of a million samples, from a large and busy machine.
import { deepEqual, match, ok } from 'node:assert/strict';
import { statSync } from 'node:fs';

import { MAX_PAGE_BYTES, browser, pageOpen, tableRead, traceMake } from './common.mjs';

export const checks = {
	async 'a million samples on 512 CPUs'() {
		traceMake('make-large', ['1000000'], []);
		await pageOpen();
		ok(statSync('page.html').size < MAX_PAGE_BYTES);
		deepEqual((await tableRead('functions', 'Self', 'Samples', 'Function'))[0], ['10.0%', '100,000', 'tenth']);
		match(await browser.text('#selected'), /^1,000,000 samples/);
		match(await browser.text('#more-lanes'), /464 CPUs left/);
	},
};
