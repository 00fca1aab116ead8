// SPDX-License-Identifier: MIT
// The tables: functions, source lines, and one function's callers, callees and lines.

/**
 * @typedef {{func: number, line: number, samples: number, weight: number}} LineRow
 * @typedef {{func: number, name: string, samples: number, weight: number}} CallRow A mark's func is -1.
 */

/**
 * A share with its bar.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {number} whole
 * @param {(row: Row) => string} sign
 * @returns {TableColumn<Row>}
 */
function shareColumn(title, value, whole, sign = () => '') {
	const text = (/** @type {Row} */ row) => {
		const share = shareText(value(row), whole);

		return !sign(row) || share.startsWith('>') ? share : share.startsWith('<') ? '≥0.0%' : sign(row) + share;
	};

	return { title, value, text, part: row => value(row) / whole, width: '76px' };
}

/**
 * The count of samples, and their time if the event has one.
 * @template Row
 * @param {PageEvent} event
 * @param {(row: Row) => number} samples
 * @param {(row: Row) => number} weight
 * @param {(row: Row) => string} sign
 * @returns {TableColumn<Row>[]}
 */
function amountColumns(event, samples, weight, sign = () => '') {
	/** @type {TableColumn<Row>[]} */
	const columns = [{ title: event.isWait ? 'Waits' : 'Samples', value: samples, text: row => sign(row) + countText(samples(row)), width: '88px' }];

	if (event.isTime)
		columns.push({ title: event.isWait ? 'Time' : 'CPU time', value: weight, text: row => sign(row) + durationText(weight(row)), width: '88px' });
	return columns;
}

/**
 * The samples with a line, or with func all of that function's.
 * @param {Tally} tally
 * @param {number} [func]
 */
function linesSum({ profile, tree, leaves }, func) {
	const { nodes } = profile, lineOf = tree.inlined ? nodes.innerLine : nodes.outerLine;
	/** @type {Map<number, LineRow>} */
	const rows = new Map();

	for (let i = 1; i < nodes.count; i++) {
		const owner = tree.func[tree.nodeOf[i]], line = lineOf[i], key = owner * profile.lines.length + line;

		if (!leaves.has(i) || (func === undefined ? line === LINE_NONE : owner !== func))
			continue;
		let row = rows.get(key);
		if (!row)
			rows.set(key, row = { func: owner, line, samples: 0, weight: 0 });
		row.samples += leaves.samples[i];
		row.weight += leaves.weight[i];
	}
	return [...rows.values()];
}

/**
 * As sep report --callers and --callees count them.
 * @param {Tally} tally
 * @param {number} focus
 * @param {boolean} callers
 */
function callsSum({ tree, total, functionSelf }, focus, callers) {
	const extra = tree.functions.length;
	const sums = tree.sum(total, extra + 1, node => {
		const caller = tree.parent[node] ? tree.func[tree.parent[node]] : extra;

		if (callers)
			return tree.func[node] === focus ? caller : -1;
		return caller === focus ? tree.func[node] : -1;
	});
	/** @type {CallRow[]} */
	const rows = [];

	if (!callers)
		sums.add(extra, functionSelf, focus);
	for (let i = 0; i <= extra; i++) {
		if (!sums.has(i))
			continue;
		const func = tree.functions[i];

		rows.push({
			func: func && func.kind !== KIND.mark ? i : -1, name: func ? functionLabel(func) : callers ? '[no caller]' : '[self]',
			samples: sums.samples[i], weight: sums.weight[i],
		});
	}
	return rows;
}

class Tables {
	/** @param {Store} store */
	constructor(store) {
		const focusOn = (/** @type {number} */ func) => func >= 0 && store.set({ focus: func });

		this.store = store;
		/** @type {Table<number>} */
		this.functions = new Table('functions', focusOn);
		/** @type {Table<LineRow>} */
		this.lines = new Table('lines', row => focusOn(row.func));
		/** @type {Table<LineRow>} */
		this.focusLines = new Table('focus-lines', () => {});
		/** @type {Table<CallRow>[]} */
		this.calls = ['callers', 'callees'].map(id => new Table(id, row => focusOn(row.func)));
		byId('calls').hidden = !store.profile.about.hasStacks;
		store.listeners.push(changed => {
			if (changed.has('tally') || changed.has('search'))
				this.show();
			else if (changed.has('focus'))
				this.focusShow();
		});
		this.show();
	}

	show() {
		this.functionsShow();
		this.linesShow();
		this.focusShow();
	}

	/** @param {number} func */
	labelOf(func) {
		return functionLabel(this.store.tally.tree.functions[func]);
	}

	functionsShow() {
		const { tally, matches, profile } = this.store, { functionSelf: self, functionTotal: total, tree: { functions } } = tally;
		/** @type {number[]} */
		const rows = [];
		const { event } = tally.filters, sign = (/** @type {number} */ func) => tally.totalSign(func);
		const selfColumn = shareColumn('Self', (/** @type {number} */ func) => self.weight[func], tally.weight);
		const totalColumns = profile.about.hasStacks ? [shareColumn('Total', func => total.weight[func], tally.weight, sign)] : [];
		/** @type {TableColumn<number>[]} All waits are the scheduler's own, so their totals say more. */
		const columns = [
			...event.isWait ? [...totalColumns, selfColumn, ...amountColumns(event, func => total.samples[func], func => total.weight[func], sign)] :
				[selfColumn, ...totalColumns, ...amountColumns(event, func => self.samples[func], func => self.weight[func])],
			{ title: 'Function', text: func => this.labelOf(func), isCode: true },
			{ title: 'Module', text: func => functions[func].module?.name ?? '', detail: func => functions[func].module?.path ?? '', width: '20%' },
		];

		functions.forEach(({ kind, name }, func) => kind !== KIND.mark && total.has(func) && (!matches || matches(name)) && rows.push(func));
		if (totalColumns.length)
			rows.sort((a, b) => total.weight[b] - total.weight[a]);
		this.functions.set(columns, rows, matches ? 'No function matches the search.' : 'No samples are left.');
		byId('functions-hint').textContent = counted(rows.length, 'function') + (matches ? ' found' : '');
	}

	/**
	 * @param {LineRow} row
	 * @param {boolean} whole
	 */
	lineText({ line }, whole) {
		const { file, number } = this.store.profile.lines[line];

		return line <= LINE_RARE ? file : `${whole ? file : file.slice(file.lastIndexOf('/') + 1)}:${number}`;
	}

	/**
	 * @param {number} whole
	 * @returns {TableColumn<LineRow>[]}
	 */
	lineColumns(whole) {
		return [
			shareColumn('Self', row => row.weight, whole),
			...amountColumns(this.store.state.filters.event, row => row.samples, row => row.weight),
			{ title: 'Line', text: row => this.lineText(row, false), detail: row => this.lineText(row, true), isCode: true },
		];
	}

	linesShow() {
		const { tally, matches } = this.store, all = linesSum(tally);
		const without = all.reduce((left, row) => left - row.weight, tally.weight);
		const rows = all.filter(row => !matches || matches(tally.tree.functions[row.func].name) || matches(this.lineText(row, true)));

		this.lines.set([...this.lineColumns(tally.weight), { title: 'Function', text: row => this.labelOf(row.func), isCode: true }], rows,
			all.length ? 'No line matches the search.' : !tally.weight ? 'No samples are left.' :
				'Lines come from debug information: build with -g, or install the debug files and run sep seal.');
		byId('lines-hint').textContent = without > 0 ? `${tally.share(without)} has no source line in the trace` : '';
	}

	focusShow() {
		const { tally, state } = this.store, { functionSelf: self, functionTotal: total } = tally;
		const focus = state.focus >= 0 && total.has(state.focus) ? state.focus : this.functions.rows[0];

		byId('focus').hidden = focus === undefined;
		if (focus === undefined)
			return;
		const { module } = tally.tree.functions[focus], { event } = tally.filters, sign = tally.totalSign(focus);
		const figure = (/** @type {Amounts} */ sums) => `${tally.share(sums.weight[focus])} (${tally.amount(sums.samples[focus], sums.weight[focus])})`;
		const lines = linesSum(tally, focus);

		this.functions.currentMark(func => func === focus);
		byId('focus-name').replaceChildren(element('code', '', this.labelOf(focus)));
		byId('focus-facts').textContent = `In ${module?.path || module?.name}. Self ${figure(self)}` +
			(tally.profile.about.hasStacks ? `, total ${sign}${figure(total)}.` : '. Callers and callees need a trace with stacks.');
		this.calls.forEach((table, isCallees) => {
			/** A pruned stack keeps its sampled function, but hides who called that, and whom its callers called. */
			const signOf = (/** @type {CallRow} */ row) => tally.profile.about.poolsStacks && row.name !== '[self]' ? '≥' : '';

			table.set([
				shareColumn('Share', row => row.weight, total.weight[focus], row => sign ? '~' : signOf(row)),
				...amountColumns(event, row => row.samples, row => row.weight, signOf),
				{ title: isCallees ? 'Callee' : 'Caller', text: row => row.name, isCode: true },
			], callsSum(tally, focus, !isCallees), `Its ${isCallees ? 'callees' : 'callers'} were pruned.`);
		});
		byId('focus-lines').hidden = lines.every(row => row.line === LINE_NONE);
		this.focusLines.set(this.lineColumns(tally.weight), lines, '');
	}
}
