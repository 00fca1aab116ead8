// SPDX-License-Identifier: MIT
// Usage: node run.mjs SUITE...
// Runs the suites' checks in one browser, and prints a line for each. Each goes on from where the
// last one left the page, and none may make the page throw, complain or fetch.
import { deepEqual } from 'node:assert/strict';
import process from 'node:process';

import { browser } from './common.mjs';

await browser.start(1100, 800);
for (const suite of process.argv.slice(2)) {
	/** @type {{checks: Record<string, () => Promise<void>>}} */
	const { checks } = await import(`./${suite}.mjs`);

	for (const [name, check] of Object.entries(checks)) {
		try {
			await check();
			deepEqual(browser.faults.splice(0), []);
			console.log(`${suite} passed: ${name}`);
		} catch (error) {
			console.log(`${suite} FAILED: ${name}`, error);
			process.exitCode = 1;
		}
	}
}
await browser.close();
