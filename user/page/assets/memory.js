// SPDX-License-Identifier: MIT
// The tab of memory accesses: levels, data objects, functions, NUMA nodes and contended cache lines.

/**
 * @typedef {object} AccessSum
 * @property {number} samples
 * @property {number} loads
 * @property {number} stores
 * @property {number} contended
 * @property {?number} contention_percent
 * @property {?number} latency_percent
 * @property {?number} load_percent
 * @property {?number} store_percent
 * @property {?number} mean_latency
 * @property {?string} [main_level]
 *
 * @typedef {CodeRow & {file: ?string, line: ?number}} LineOfCode
 * @typedef {AccessSum & LineOfCode & {object: string, kind: string, pid: ?number, process: ?string, address: ?string}} DataObject
 * @typedef {AccessSum & {node: ?number, cpu_node: ?number, remote: ?boolean}} NodePair
 * @typedef {AccessSum & {address: string, object: string, object_offset: ?string, sharing: ?string, threads: number,
 *   cpus: ?string, writer_cpus: ?string}} CacheLine
 * @typedef {CacheLine & LineOfCode & {rank: number, line_offset: number, tid: ?number}} LinePart
 *
 * @typedef {object} MemorySheet
 * @property {number} loads
 * @property {number} stores
 * @property {?number} mean_latency
 * @property {DataObject[]} objects
 * @property {(AccessSum & CodeRow)[]} rows
 * @property {(AccessSum & {level: string})[]} levels
 * @property {NodePair[]} nodes
 * @property {CacheLine[]} cache_lines
 * @property {LinePart[]} cache_line_parts
 */

/** @type {Record<string, string>} */
const LEVEL_TITLES = {
	'l1': 'L1', 'fill-buffer': 'fill buffer', 'l2': 'L2', 'l3': 'L3', 'remote-cache': 'remote cache', 'dram': 'DRAM',
	'remote-dram': 'remote DRAM', 'io': 'I/O', 'past-l1': 'past L1', 'unknown': 'unknown',
};
const LINE_BYTES = 64, LANES_OF_A_LINE = 8;

/**
 * Those that the trace has something for.
 * @param {MemorySheet} sheet
 * @returns {TableColumn<AccessSum>[]}
 */
function accessColumns({ loads, stores, mean_latency: latency }) {
	/** @type {[unknown, TableColumn<AccessSum>][]} */
	const all = [
		[latency, percentColumn('Latency', row => row.latency_percent, true)],
		[loads, percentColumn('Loads', row => row.load_percent, true)],
		[stores, percentColumn('Stores', row => row.store_percent, true)],
		[true, countColumn('Samples', row => row.samples)],
		[latency, countColumn('Cycles', row => row.mean_latency)],
		[latency, { title: 'Mostly from', text: row => LEVEL_TITLES[row.main_level ?? ''] ?? '–', width: '112px' }],
	];

	return all.filter(([isWanted]) => isWanted).map(([, column]) => column);
}

/**
 * @param {HTMLElement} body
 * @param {MemorySheet} sheet
 */
function levelsShow(body, { levels }) {
	const bars = /** @type {const} */ ([['Latency', 'latency_percent'], ['Loads', 'load_percent'], ['Stores', 'store_percent']])
		.filter(([, key]) => levels.some(level => level[key]));
	const keys = levels.map(({ level, mean_latency: cycles }) =>
		({ label: LEVEL_TITLES[level] + (cycles === null ? '' : `: ${countText(cycles)} cycles`), colour: level }));

	body.append(sheetHeading('By the level that served them', ''), element('div', 'bars', ...bars.flatMap(([title, key]) => [
		element('span', 'faint', title),
		stackedBar(levels.map(row => ({ label: LEVEL_TITLES[row.level], percent: row[key] ?? 0, colour: row.level })), '', body.clientWidth - 60),
	])), colourKeys(keys));
}

/** @param {DataObject} row */
function ownerText({ kind, module, process, pid }) {
	if (pid !== null)
		return `${process ?? '[unknown]'}/${pid}`;
	return kind === 'file' ? 'mapped file' : module ?? '';
}

/** @param {LinePart} part */
function userText({ tid, threads, cpus }) {
	return `${tid === null ? counted(threads, 'thread') : `thread ${tid}`}, CPU ${cpus}`;
}

/**
 * A lane of 64 bytes for each thread, with a mark where its accesses begin.
 * @param {LinePart[]} parts
 */
function bytesDraw(parts) {
	const laneOf = (/** @type {LinePart} */ part) => part.tid === null ? 'several threads' : `thread ${part.tid}`;
	const names = [...new Set(parts.map(laneOf))], apart = names.length > LANES_OF_A_LINE ? names.slice(0, LANES_OF_A_LINE - 1) : names;
	/** @type {(made: HTMLElement, offset: number) => HTMLElement} */
	const placed = (made, offset) => {
		made.style.left = `${100 * offset / LINE_BYTES}%`;
		return made;
	};
	/** @type {(name: string, own: LinePart[]) => HTMLElement[]} */
	const lane = (name, own) => [element('span', 'faint', name), element('div', 'bytes',
		...own.sort((a, b) => Number(Boolean(a.writer_cpus)) - Number(Boolean(b.writer_cpus))).map(part => {
			const mark = placed(element('i', ''), part.line_offset);

			mark.style.background = `var(--${part.writer_cpus ? 'store' : 'load'})`;
			mark.title = `Offset ${part.line_offset}: ${part.object}`;
			return mark;
		}))];
	const others = parts.filter(part => !apart.includes(laneOf(part)));

	return element('div', 'bars', element('span', ''),
		element('div', 'bytes ruler', ...Array.from({ length: LINE_BYTES / 8 }, (_, i) => placed(element('span', '', String(8 * i)), 8 * i))),
		...apart.flatMap(name => lane(name, parts.filter(part => laneOf(part) === name))),
		...others.length ? lane('the others', others) : []);
}

/**
 * @param {HTMLElement} body
 * @param {MemorySheet} sheet
 * @param {Store} store
 */
function cacheLinesShow(body, { cache_lines: lines, cache_line_parts: allParts }, store) {
	const partsOf = (/** @type {CacheLine} */ line) => allParts.filter(part => part.rank === lines.indexOf(line) + 1);
	const dataOf = new Map(lines.map(line => [line, [...new Set(partsOf(line).map(part => part.object))].join(', ')]));
	const detail = element('div', '');
	/** @type {TableColumn<CacheLine>[]} */
	const columns = [
		percentColumn('Contention', row => row.contention_percent, true), countColumn('Samples', row => row.samples),
		countColumn('Threads', row => row.threads),
		{ title: 'Sharing', text: row => row.sharing === 'both' ? 'true and false' : row.sharing ? `${row.sharing} sharing` : 'unknown', width: '120px' },
		{ title: 'Written on CPUs', text: row => row.writer_cpus ?? '–', width: '132px' },
		{ title: 'Address', text: row => row.address, isCode: true, width: '164px' },
		{ title: 'Data', text: row => dataOf.get(row) ?? '', isCode: true },
	];
	/** @type {TableColumn<LinePart>[]} */
	const partColumns = [
		countColumn('Contended', row => row.contended), countColumn('Loads', row => row.loads), countColumn('Stores', row => row.stores),
		countColumn('Cycles', row => row.mean_latency), countColumn('Offset', row => row.line_offset),
		{ title: 'By', text: userText, width: '18%' },
		{ title: 'Data', text: row => row.object + (row.object_offset && row.object_offset !== '0x0' ? `+${row.object_offset}` : ''), isCode: true },
		{ title: 'Code', text: row => codeText(row.function, row.file, row.line), isCode: true },
	];
	/** @param {CacheLine} line */
	const choose = line => {
		table.currentMark(other => other === line);
		detail.replaceChildren(sheetHeading(`The bytes of line ${line.address}`, 'Where each access begins'), bytesDraw(partsOf(line)),
			colourKeys([{ label: 'written', colour: 'store' }, { label: 'only read', colour: 'load' }]));
		sheetTable(detail, 'line-parts', partColumns, partsOf(line), row => functionReveal(store, row));
	};

	body.append(sheetHeading('Cache lines that CPUs fight over', 'Choose one for its bytes'));
	const table = sheetTable(body, 'cache-lines', columns, lines, choose);

	body.append(detail);
	choose(lines[0]);
}

/**
 * @param {HTMLElement} body
 * @param {MemorySheet} sheet
 * @param {Store} store
 */
function memoryFill(body, sheet, store) {
	const figures = accessColumns(sheet);
	/** @type {TableColumn<DataObject>[]} */
	const ofObjects = [
		{ title: 'Object', text: row => row.address ? `[anonymous ${row.address}]` : row.object, isCode: true },
		{ title: 'In', text: ownerText, width: '13%' },
		{ title: 'Costliest access', text: row => codeText(row.function, row.file, row.line), isCode: true },
	];
	/** @type {TableColumn<NodePair>[]} */
	const ofNodes = [
		{ title: 'Nodes', text: row => `A CPU of node ${row.cpu_node ?? '?'}, to memory of node ${row.node ?? '?'}${row.remote ? ' (remote)' : ''}` },
	];

	if (!sheet.levels.length)
		return;
	levelsShow(body, sheet);
	body.append(sheetHeading('By data object', ''));
	sheetTable(body, 'objects', [...figures, ...ofObjects], sheet.objects, row => functionReveal(store, { ...row, module: null }));
	body.append(sheetHeading('By function', ''));
	sheetTable(body, 'accessors', [...figures, ...CODE_COLUMNS], sheet.rows, row => functionReveal(store, row));
	if (sheet.nodes.some(row => row.node || row.cpu_node)) {
		body.append(sheetHeading('By NUMA node', ''));
		sheetTable(body, 'nodes', [...figures, ...ofNodes], sheet.nodes);
	}
	if (sheet.cache_lines.length)
		cacheLinesShow(body, sheet, store);
}
