// SPDX-License-Identifier: MIT
// Reads the page's data. ../pack.h and ../columns.h describe it.

const BLOCKED = 254, RUNNABLE = 255;
const LINE_NONE = 0, LINE_RARE = 1;
const KIND = { symbol: 0, inlined: 1, mark: 2, pool: 3, inlinedPool: 4 };

/**
 * @typedef {object} Info What the page uses of the JSON of sep info.
 * @property {boolean} complete
 * @property {number} samples
 * @property {?number} lost
 * @property {?number} duration_ns
 * @property {?string} command
 * @property {?string} started
 * @property {?string} host
 * @property {?string} kernel
 * @property {?string} cpu_model
 * @property {?string} sep_version
 * @property {?string} cpu_list
 * @property {{name: string, unit: ?string, counted_percent: ?number}[]} events
 * @property {{cpu: number, core_type: ?string}[]} cpus
 * @property {{kind: string, message: string, remedy: ?string}[]} warnings
 * @property {{kind: string, time_ns: ?number, duration_ns: ?number, text: ?string}[]} moments
 * @property {number} omitted_moments
 * @property {?number} [total_mb_s]
 * @property {?number} [peak_mb_s]
 * @property {{socket: number}[]} [sockets]
 *
 * @typedef {object} About As ../setting_columns.c prints it.
 * @property {string} target
 * @property {string} method
 * @property {?string} stacks
 * @property {?string} filters
 * @property {?number} event
 * @property {boolean} inlined
 * @property {boolean} hasStacks
 * @property {boolean} seesWakeUps
 * @property {boolean} waitsAreWhole
 * @property {number} fromNs
 * @property {number} untilNs
 * @property {number} sliceNs
 * @property {number} slices
 * @property {number} least
 * @property {boolean} poolsStacks
 * @property {boolean} poolsFunctions
 * @property {boolean} poolsLines
 * @property {boolean} poolsTasks
 * @property {?string} streamer
 * @property {number} highMbS
 * @property {number} highNs
 * @property {string} streamerHigh
 * @property {string} streamerLow
 *
 * @typedef {{name: string, path: string, identity: string, isKernel: boolean, functions: number}} Module
 * @typedef {{name: string, kind: number, module: ?Module, pid: number}} Func
 * @typedef {{name: string, pid: number}} Process A pool's pid is -1.
 * @typedef {{name: string, tid: number, process: Process, container: string, firstNs: number, lastNs: number}} Thread
 * @typedef {{index: number, name: string, isTime: boolean, isWait: boolean, samples: number}} PageEvent
 * @typedef {{event: number, thread: Thread, cpu: number, first: number, end: number}} Run Some cells.
 * @typedef {{socket: number, countedNs: Float64Array, total: Float64Array, read: Float64Array}} Traffic
 * @typedef {{cause: number, cpu: number, startNs: number, endNs: number, count: number, merged: number}} Gap
 */

class Column {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	hasMore() {
		return this.at < this.bytes.length;
	}

	number() {
		let byte = this.bytes[this.at++], value = byte & 127;

		for (let scale = 128; byte > 127; scale *= 128) {
			byte = this.bytes[this.at++];
			value += (byte & 127) * scale;
		}
		return value;
	}

	/** The bytes that follow their own count. */
	part() {
		const size = this.number();

		return new Column(this.bytes.subarray(this.at, this.at += size));
	}

	text() {
		return new TextDecoder('utf-8', { ignoreBOM: true }).decode(this.bytes);
	}

	lines() {
		return this.text().split('\n').slice(0, -1);
	}

	/** Control characters and those that reorder text become \xNN, as in the other columns. */
	json() {
		const escaped = (/** @type {string} */ character) =>
			Array.from(new TextEncoder().encode(character),
				byte => `\\x${byte.toString(16).padStart(2, '0')}`).join('');

		return JSON.parse(this.text(), (_, value) => typeof value !== 'string' ? value :
			value.replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped));
	}
}

/**
 * Turns the references to one table into its rows' numbers.
 * @param {number} used rows that need no introduction
 */
function referenceReader(used = 0) {
	return (/** @type {number} */ reference) => reference ? reference - 1 : used++;
}

/** @typedef {Record<string, Column>} Columns */

/** @param {string} base64 */
async function columnsUnpack(base64) {
	const text = atob(base64), packed = new Uint8Array(text.length);
	const inflater = new (/** @type {any} */ (window).DecompressionStream)('deflate');
	/** @type {Columns} */
	const columns = {};

	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	const body = /** @type {ReadableStream} */ (new Response(packed).body);
	const all = new Column(new Uint8Array(await new Response(body.pipeThrough(inflater)).arrayBuffer()));
	while (all.hasMore())
		columns[all.part().text()] = all.part();
	return columns;
}

/**
 * Of modules with one name, that with most functions keeps it. The others get their path or identity.
 * @param {Module[]} modules
 */
function modulesDistinguish(modules) {
	/** @type {Map<string, Module>} */
	const holders = new Map();

	for (const module of [...modules].sort((a, b) => b.functions - a.functions)) {
		const holder = holders.get(module.name);

		if (holder && module.path && module.path !== holder.path && !holders.has(module.path))
			module.name = module.path;
		else if (holder && module.identity)
			module.name += ` (${module.identity.slice(0, 17)})`;
		holders.set(module.name, holders.get(module.name) ?? module);
	}
}

/**
 * @param {Columns} columns
 * @returns {Func[]}
 */
function functionsRead(columns) {
	const paths = columns['module.path'].lines(), identities = columns['module.identity'].lines(), moduleOf = referenceReader();
	const modules = columns['module.name'].lines().map((name, i) =>
		({ name, path: paths[i], identity: identities[i], isKernel: Boolean(columns['module.kernel'].number()), functions: 0 }));
	const functions = columns['function.name'].lines().map(name => {
		const kind = columns['function.kind'].number();
		const module = kind === KIND.mark ? null : modules[moduleOf(columns['function.module'].number())];

		if (module)
			module.functions++;
		return { name, kind, module, pid: columns['function.pid'].number() };
	});

	modulesDistinguish(modules);
	return functions;
}

/** @param {Columns} columns */
function linesRead(columns) {
	const files = columns['file.path'].lines(), fileOf = referenceReader();
	const lines = [{ file: '[no line]', number: 0 }, { file: '[rare lines]', number: 0 }];

	while (columns['line.number'].hasMore())
		lines.push({ file: files[fileOf(columns['line.file'].number())], number: columns['line.number'].number() });
	return lines;
}

/**
 * Node 0 is the root. A node of lines has the function of its parent.
 * @param {Columns} columns
 * @param {(reference: number) => number} functionOf
 */
function nodesRead(columns, functionOf) {
	const { 'node.up': up, 'node.isLines': { bytes: isLines }, 'node.function': functions, 'node.lines': lines } = columns;
	const count = isLines.length + 1, lineOf = referenceReader(2);
	const nodes = {
		count, isLines: new Uint8Array(count), parent: new Int32Array(count), func: new Int32Array(count),
		innerLine: new Int32Array(count), outerLine: new Int32Array(count),
	};

	nodes.isLines.set(isLines, 1);
	for (let node = 1; node < count; node++) {
		let parent = node - 1;

		for (let levels = up.number(); levels; levels--)
			parent = nodes.parent[parent];
		nodes.parent[node] = parent;
		nodes.func[node] = nodes.isLines[node] ? nodes.func[parent] : functionOf(functions.number());
		if (nodes.isLines[node]) {
			nodes.innerLine[node] = lineOf(lines.number());
			nodes.outerLine[node] = lineOf(lines.number());
		}
	}
	return nodes;
}

/**
 * @param {Columns} columns
 * @returns {Thread[]}
 */
function threadsRead(columns) {
	const containers = columns['container.id'].lines(), life = columns['thread.life'];
	const processOf = referenceReader(), containerOf = referenceReader();
	const processes = columns['process.name'].lines().map(name =>
		({ name: name || '[unknown]', pid: columns['process.pid'].number() - 1 }));

	return columns['thread.name'].lines().map(name => {
		const firstNs = life.hasMore() ? life.number() : 0;

		return {
			name: name || '[unknown]',
			tid: columns['thread.tid'].number() - 1,
			process: processes[processOf(columns['thread.process'].number())],
			container: containers[containerOf(columns['thread.container'].number())],
			firstNs,
			lastNs: life.hasMore() ? firstNs + life.number() : 0,
		};
	});
}

/**
 * @param {Columns} columns
 * @param {Thread[]} threads
 */
function runsRead(columns, threads) {
	const { 'run.event': events, 'run.thread': references, 'run.cpu': cpus, 'run.cells': lengths } = columns;
	const threadOf = referenceReader();
	/** @type {Run[]} */
	const runs = [];

	for (let thread = threads[0], cpu = 0, end = 0; events.hasMore();) {
		const reference = references.number(), first = end;

		if (reference)
			thread = threads[threadOf(reference - 1)];
		cpu = (reference ? 0 : cpu) + cpus.number();
		end += lengths.number();
		runs.push({ event: events.number(), thread, cpu, first, end });
	}
	return runs;
}

/**
 * @param {Columns} columns
 * @param {Run[]} runs
 */
function cellsRead(columns, runs) {
	const { 'cell.slice': slices, 'cell.span': spans, 'cell.node': nodes, 'cell.samples': counts, 'cell.weight': weights } = columns;
	const count = runs.length ? runs[runs.length - 1].end : 0;
	const cells = {
		slice: new Uint16Array(count), span: new Uint16Array(count), node: new Int32Array(count),
		samples: new Float64Array(count), weight: new Float64Array(count),
	};
	let each = 0;

	for (const run of runs) {
		for (let i = run.first, slice = 0; i < run.end; i++) {
			const samples = cells.samples[i] = counts.number(), weight = weights.number();

			cells.slice[i] = slice += slices.number();
			cells.span[i] = run.event >= BLOCKED ? spans.number() : 1;
			cells.node[i] = nodes.number();
			cells.weight[i] = weight ? weight - 1 : each * samples;
			if (weight && samples && (weight - 1) % samples === 0)
				each = (weight - 1) / samples;
		}
	}
	return cells;
}

/**
 * @param {Column} column
 * @param {number} socket
 * @param {number} slices
 * @returns {Traffic}
 */
function trafficRead(column, socket, slices) {
	const traffic = { socket, countedNs: new Float64Array(slices), total: new Float64Array(slices), read: new Float64Array(slices) };

	for (let i = 0; i < slices; i++) {
		traffic.countedNs[i] = column.number();
		traffic.total[i] = column.number();
		traffic.read[i] = (column.number() || NaN) - 1;
	}
	return traffic;
}

/** @param {Column} column */
function gapsRead(column) {
	/** @type {Gap[]} */
	const gaps = [];

	while (column.hasMore()) {
		const cause = column.number(), cpu = column.number() - 1, startNs = column.number();

		gaps.push({ cause, cpu, startNs, endNs: startNs + column.number(), count: column.number(), merged: column.number() });
	}
	return gaps;
}

class Profile {
	/** @param {Columns} columns */
	constructor(columns) {
		const functionOf = referenceReader();

		/** @type {Info} */
		this.info = columns.info.json();
		/** @type {About} */
		this.about = columns.about.json();
		this.functions = functionsRead(columns);
		this.lines = linesRead(columns);
		this.nodes = nodesRead(columns, functionOf);
		this.threads = threadsRead(columns);
		this.runs = runsRead(columns, this.threads);
		this.cells = cellsRead(columns, this.runs);
		this.traffic = (this.info.sockets ?? []).map(({ socket }) => trafficRead(columns.traffic, socket, this.about.slices));
		this.gaps = gapsRead(columns.gap);
		/** @type {{func: number, event: number, samples: number, weight: number}[]} Parts of totals in pruned stacks. */
		this.hidden = [];
		for (const column = columns.hidden; column.hasMore();)
			this.hidden.push({ func: functionOf(column.number()), event: column.number(), samples: column.number(), weight: column.number() });
		this.nodeInKernel = new Uint8Array(this.nodes.count);
		for (let node = 1; node < this.nodes.count; node++)
			this.nodeInKernel[node] = this.functions[this.nodes.func[node]].module?.isKernel ? 1 : 0;
		this.hasWaits = this.runs.some(run => run.event >= BLOCKED);
		this.hasInlined = this.functions.some(isInlined);
		this.events = this.eventsList();
	}

	/** @returns {PageEvent[]} Never none. */
	eventsList() {
		const samples = new Float64Array(RUNNABLE + 1), only = this.about.event;
		const events = this.info.events
			.map(({ name, unit }, index) => ({ index, name, isTime: unit === 'ns', isWait: false }))
			.filter(event => only === null || event.index === only);

		if (this.hasWaits)
			events.push({ index: BLOCKED, name: this.about.seesWakeUps ? 'blocked' : 'blocked or runnable', isTime: true, isWait: true },
				{ index: RUNNABLE, name: 'runnable', isTime: true, isWait: true });
		if (!events.length)
			events.push({ index: 0, name: 'none', isTime: false, isWait: false });
		for (const run of this.runs)
			for (let i = run.first; i < run.end; i++)
				samples[run.event] += this.cells.samples[i];
		return events.map(event => ({ ...event, samples: samples[event.index] }));
	}

	/**
	 * When a slice begins.
	 * @param {number} slice
	 */
	timeOf(slice) {
		return Math.min(this.about.fromNs + slice * this.about.sliceNs, this.about.untilNs);
	}

	/**
	 * With a fraction.
	 * @param {number} ns
	 */
	sliceOf(ns) {
		return (ns - this.about.fromNs) / this.about.sliceNs;
	}
}

/** @param {Func} func */
function isInlined(func) {
	return func.kind === KIND.inlined || func.kind === KIND.inlinedPool;
}

/** @param {Func} func */
function functionLabel(func) {
	return func.name + (isInlined(func) ? ' (inlined)' : '') + (func.pid ? ` (pid ${func.pid})` : '');
}

/** @param {Thread} thread */
function threadLabel(thread) {
	return thread.tid < 0 ? `${thread.name} of ${thread.process.name}` : `${thread.name} ${thread.tid}`;
}
