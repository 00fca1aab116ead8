// SPDX-License-Identifier: MIT
// The tabs of top-down, metrics, memory and branches, and what they share. Their data is the JSON of
// sep report with the same option, so the page's filters do not change them.

/**
 * @typedef {object} Sheet
 * @property {{text: string}[]} findings
 * @property {{kind: string, message: string, remedy: ?string}[]} warnings
 * @property {number} omitted_rows
 *
 * @typedef {{function: string, module: ?string}} CodeRow
 * @typedef {{label: string, percent: number, colour: ?string}} Segment Without a colour it is a gap.
 */

/** @param {?number} percent */
function percentText(percent) {
	return percent === null ? '–' : shareText(percent, 100);
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => ?number} percentOf
 * @param {boolean} hasBar
 * @returns {TableColumn<Row>}
 */
function percentColumn(title, percentOf, hasBar = false) {
	return {
		title, value: row => percentOf(row) ?? -1, text: row => percentText(percentOf(row)),
		part: hasBar ? row => (percentOf(row) ?? 0) / 100 : undefined, width: figureWidth(title),
	};
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => ?number} countOf
 * @returns {TableColumn<Row>}
 */
function countColumn(title, countOf) {
	const text = (/** @type {?number} */ count) => count === null ? '–' : countText(count);

	return { title, value: row => countOf(row) ?? -1, text: row => text(countOf(row)), width: figureWidth(title) };
}

/** @param {string} title */
function figureWidth(title) {
	return `${Math.max(72, 26 + 7 * title.length)}px`;
}

/** @type {TableColumn<CodeRow>[]} */
const CODE_COLUMNS = [
	{ title: 'Function', text: row => row.function, isCode: true },
	{ title: 'Module', text: row => row.module ?? '', width: '11%' },
];

/**
 * As "walk (list.c:40)".
 * @param {string} name
 * @param {?string} file
 * @param {?number} line
 */
function codeText(name, file, line) {
	return file ? `${name} (${file.slice(file.lastIndexOf('/') + 1)}:${line})` : name;
}

/**
 * A segment has its label if that fits, or else its figure if that does.
 * @param {Segment[]} segments
 * @param {string} className
 * @param {number} width in pixels, roughly; 0 for no labels
 */
function stackedBar(segments, className, width) {
	const whole = Math.max(100, segments.reduce((sum, { percent }) => sum + percent, 0));

	return element('div', `stacked ${className}`, ...segments.map(({ label, percent, colour }) => {
		const figure = `${Math.round(percent)}%`, room = width * percent / whole - 10;
		const made = element('div', '', colour && [`${label} ${figure}`, figure].find(text => 7.6 * text.length < room) || '');

		made.style.width = `${100 * percent / whole}%`;
		if (colour) {
			made.style.background = `var(--${colour})`;
			made.title = `${label}: ${percentText(percent)}`;
		}
		return made;
	}));
}

/** @param {{label: string, colour: ?string}[]} entries */
function colourKeys(entries) {
	return element('p', 'keys', ...entries.map(({ label, colour }) => {
		const swatch = element('i', '');

		swatch.style.background = `var(--${colour})`;
		return element('span', '', swatch, label);
	}));
}

/** @param {string} sentence */
function figuresStress(sentence) {
	return sentence.split(/([<>]?[\d.]+%)/).map((part, i) => i % 2 ? strong(part) : part);
}

/**
 * @param {string} title
 * @param {string} hint
 */
function sheetHeading(title, hint) {
	return element('h3', '', title, element('span', 'faint', hint));
}

/**
 * @template Row
 * @param {HTMLElement} parent which is in the page already
 * @param {string} id
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => void} [choose]
 */
function sheetTable(parent, id, columns, rows, choose) {
	parent.appendChild(element('div', '')).id = id;
	const table = new Table(id, choose ?? (() => {}));

	table.box.classList.toggle('inert-rows', !choose);
	table.set(columns, rows.slice(), 'There are none.');
	return table;
}

/**
 * Shows a function's lines and callers further down, for the first event that has it.
 * @param {Store} store
 * @param {CodeRow} row
 */
function functionReveal(store, row) {
	const named = store.profile.functions.flatMap(({ name }, func) => name === row.function ? [func] : []);
	const focus = named.find(func => store.profile.functions[func].module?.name === row.module) ?? named[0];

	for (const event of focus === undefined ? [] : store.profile.events) {
		store.set({ focus, filters: { ...NO_FILTERS, event } });
		if (store.tally.functionTotal.has(focus))
			return byId('focus').scrollIntoView({ block: 'nearest' });
	}
}

/**
 * @param {Store} store
 * @param {Columns} columns
 */
function sheetsShow(store, columns) {
	const tabs = [
		{ name: 'topdown', title: 'Top-down', fill: topdownFill },
		{ name: 'metrics', title: 'Metrics', fill: metricsFill },
		{ name: 'memory', title: 'Memory', fill: memoryFill },
		{ name: 'branches', title: 'Branches', fill: branchesFill },
	].filter(({ name }) => columns[name].bytes.length).map(tab => ({ ...tab, button: element('button', '', tab.title) }));
	const buttons = element('span', '', ...tabs.map(tab => tab.button)), body = element('div', '');
	const section = element('section', '', element('div', 'bar', buttons,
		element('span', 'hint', 'Of the whole page: the filters below do not change this')), body);
	/** @param {typeof tabs[0] | undefined} chosen */
	const open = chosen => {
		tabs.forEach(tab => tab.button.setAttribute('aria-pressed', String(tab === chosen)));
		body.replaceChildren();
		if (!chosen)
			return;
		const sheet = columns[chosen.name].json(), { findings, warnings, omitted_rows: omitted } = /** @type {Sheet} */ (sheet);
		const notes = (/** @type {boolean} */ mild) => warnings.filter(({ kind }) => MILD.includes(kind) === mild).map(({ message, remedy }) =>
			element('p', `sheet-note${mild ? '' : ' warning'}`, mild ? '' : strong('Warning: '), message, ' ', element('span', 'faint', remedy ?? '')));

		body.append(...notes(false));
		if (findings.length)
			body.append(element('ul', '', ...findings.map(({ text }) => element('li', '', ...figuresStress(text)))));
		chosen.fill(body, sheet, store);
		body.append(...notes(true));
		if (omitted)
			body.append(element('p', 'sheet-note', `The page lacks ${counted(omitted, 'lesser row')}. `,
				element('span', 'faint', `sep report --${chosen.name} --limit all has them.`)));
	};

	section.id = 'sheets';
	buttons.id = 'sheet-tabs';
	section.setAttribute('aria-label', tabs.map(tab => tab.title).join(', '));
	byId('filters').before(section);
	tabs.forEach(tab => tab.button.onclick = () => open(tab.button.getAttribute('aria-pressed') === 'true' ? undefined : tab));
	open(tabs.find(tab => tab.name === columns.sheet.text()));
}
