// SPDX-License-Identifier: MIT
// Drives headless Chromium over its debugging pipe, with a user's mouse and keys.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import process from 'node:process';
import { pathToFileURL } from 'node:url';

const FLAGS = ['--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--disable-extensions', '--no-startup-window', '--remote-debugging-pipe'];
/** @type {Record<string, number>} */
const KEY_CODES = { Tab: 9, Enter: 13, Escape: 27, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };
const SHIFT = 8;

/** @typedef {{x: number, y: number}} Point */

/** One browser with one tab. */
export class Browser {
	constructor() {
		this.folder = mkdtempSync(`${tmpdir()}/sep-chromium-`);
		this.child = spawn('chromium', [...FLAGS, ...process.getuid() === 0 ? ['--no-sandbox'] : [], `--user-data-dir=${this.folder}`],
			{ stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		/** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
		this.calls = new Map();
		this.lastId = 0;
		/** @type {string | undefined} */
		this.session = undefined;
		/** @type {string[]} What a page must not do: throw, complain, open a dialog, or fetch. */
		this.faults = [];
		this.loaded = () => {};
		this.ended = new Promise(resolve => this.child.on('exit', () => {
			this.calls.forEach(call => call.reject(new Error('chromium has ended')));
			resolve(null);
		}));

		let unread = '';
		this.child.stdio[4].setEncoding('utf8').on('data', text => {
			const messages = (unread + text).split('\0');

			unread = messages.pop() ?? '';
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	/** @param {{id?: number, result?: object, error?: {message: string}, method?: string, params?: any}} message */
	receive({ id = 0, result, error, method, params }) {
		if (error)
			this.calls.get(id)?.reject(new Error(error.message));
		this.calls.get(id)?.resolve(result);
		this.calls.delete(id);
		if (method === 'Page.loadEventFired')
			this.loaded();
		if (method === 'Runtime.exceptionThrown' || (method === 'Log.entryAdded' && params.entry.level === 'error') || method === 'Page.javascriptDialogOpening' ||
			(method === 'Network.requestWillBeSent' && params.type !== 'Document' && !params.request.url.startsWith('data:')))
			this.faults.push(`${method} ${JSON.stringify(params)}`);
	}

	/**
	 * @param {string} method
	 * @param {object} params
	 * @returns {Promise<any>}
	 */
	send(method, params = {}) {
		const id = ++this.lastId;

		this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
		return new Promise((resolve, reject) => this.calls.set(id, { resolve, reject }));
	}

	/**
	 * @param {number} width
	 * @param {number} height
	 */
	async start(width, height) {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.session = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		await Promise.all(['Page', 'Runtime', 'Log', 'Network'].map(domain => this.send(`${domain}.enable`)));
		await this.send('Emulation.setDeviceMetricsOverride', { width, height, deviceScaleFactor: 1, mobile: false });
	}

	async close() {
		this.session = undefined;
		this.send('Browser.close').catch(() => {});
		await this.ended;
		rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
	}

	/**
	 * Runs a function in the page.
	 * @template {unknown[]} Values
	 * @template Result
	 * @param {(...values: Values) => Result} action
	 * @param {Values} values
	 * @returns {Promise<Awaited<Result>>}
	 */
	async run(action, ...values) {
		const { result, exceptionDetails } = await this.send('Runtime.evaluate',
			{ expression: `(${action})(...${JSON.stringify(values)})`, awaitPromise: true, returnByValue: true });

		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	/**
	 * Returns "ready" or "failed".
	 * @param {string} path
	 */
	async open(path) {
		const loaded = new Promise(resolve => this.loaded = () => resolve(null));

		await this.send('Page.navigate', { url: pathToFileURL(path).href });
		await loaded;
		return this.run(async () => {
			while (!document.body.dataset.state)
				await new Promise(resolve => setTimeout(resolve, 5));
			return document.body.dataset.state;
		});
	}

	/** @param {string} selector */
	texts(selector) {
		return this.run(wanted => Array.from(document.querySelectorAll(wanted), found => found.textContent ?? ''), selector);
	}

	/** @param {string} selector */
	async text(selector) {
		return (await this.texts(selector)).join('\n');
	}

	/**
	 * Scrolls to the first element that fits, and says where it is.
	 * @param {string} selector
	 * @param {string} start of its text
	 */
	box(selector, start = '') {
		return this.run((wanted, text) => {
			const found = Array.from(document.querySelectorAll(wanted)).find(each => each.textContent?.startsWith(text));

			if (!found)
				throw new Error(`there is no ${wanted} that begins with '${text}'`);
			found.scrollIntoView({ block: 'nearest' });
			const { left, top, width, height } = found.getBoundingClientRect();
			return { left, width, x: left + width / 2, y: top + height / 2 };
		}, selector, start);
	}

	/**
	 * @param {string} type
	 * @param {Point} point
	 * @param {boolean} isDown
	 */
	mouse(type, { x, y }, isDown) {
		return this.send('Input.dispatchMouseEvent',
			{ type, x, y, button: isDown || type !== 'mouseMoved' ? 'left' : 'none', buttons: Number(isDown), clickCount: 1 });
	}

	/**
	 * @param {Point} from
	 * @param {Point} to
	 */
	async drag(from, to) {
		await this.mouse('mousePressed', from, true);
		if (to !== from)
			await this.mouse('mouseMoved', to, true);
		await this.mouse('mouseReleased', to, false);
	}

	/**
	 * @param {string} selector
	 * @param {string} start of its text
	 */
	async click(selector, start = '') {
		const point = await this.box(selector, start);

		await this.drag(point, point);
	}

	/** @param {...string} keys as "a", "Enter" or "Shift+ArrowLeft" */
	async press(...keys) {
		for (const chord of keys) {
			const key = chord.replace('Shift+', '');
			const event = { key, windowsVirtualKeyCode: KEY_CODES[key], modifiers: key === chord ? 0 : SHIFT };

			await this.send('Input.dispatchKeyEvent', { ...event, type: 'keyDown', text: key === 'Enter' ? '\r' : key.length === 1 ? key : '' });
			await this.send('Input.dispatchKeyEvent', { ...event, type: 'keyUp' });
		}
	}

	/**
	 * @param {string} id of a menu
	 * @param {string} start of an option's text
	 */
	choose(id, start) {
		return this.run((wanted, text) => {
			const menu = /** @type {HTMLSelectElement} */ (document.getElementById(wanted));

			menu.selectedIndex = Array.from(menu.options).findIndex(option => option.text.startsWith(text));
			if (menu.selectedIndex < 0)
				throw new Error(`${wanted} has no '${text}'`);
			menu.dispatchEvent(new Event('change'));
		}, id, start);
	}
}
