// SPDX-License-Identifier: MIT
// A table that sorts by any column, and makes its rows as they are asked for.

const ROWS_AT_FIRST = 50;

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(row: Row) => string} text
 * @property {(row: Row) => number} [value] of a figure; the others sort by their text
 * @property {(row: Row) => number} [part] from 0 to 1, for a bar
 * @property {(row: Row) => string} [detail] shown when pointed at
 * @property {(row: Row) => Node} [draw] in place of the text
 * @property {string} [width]
 * @property {boolean} [isCode]
 */

/** @template Row */
class Table {
	/**
	 * @param {string} id
	 * @param {(row: Row) => void} choose
	 */
	constructor(id, choose) {
		this.box = byId(id);
		this.choose = choose;
		/** @type {TableColumn<Row>[]} */
		this.columns = [];
		/** @type {Row[]} */
		this.rows = [];
		this.empty = '';
		/** The title of the column that the rows are sorted by. */
		this.sorted = '';
		this.isSortChosen = false;
		this.reversed = false;
		this.most = ROWS_AT_FIRST;
		/** @type {(row: Row) => boolean} */
		this.isCurrent = () => false;
		/** Asking the box would lay the whole page out. */
		this.isScrolled = false;
		this.box.onscroll = () => this.isScrolled = this.box.scrollTop > 0;
		this.box.className = 'table';
	}

	/**
	 * @param {TableColumn<Row>[]} columns
	 * @param {Row[]} rows
	 * @param {string} empty what to say if there are none
	 */
	set(columns, rows, empty) {
		const hadFocus = this.box.contains(document.activeElement);

		Object.assign(this, { columns, rows, empty, most: ROWS_AT_FIRST });
		if (!this.isSortChosen || !columns.some(column => column.title === this.sorted))
			Object.assign(this, { sorted: columns[0].title, reversed: false });
		this.sort();
		if (this.isScrolled)
			this.box.scrollTop = 0;
		this.show();
		if (hadFocus)
			this.box.querySelector('tbody')?.rows[0]?.focus({ preventScroll: true });
	}

	/** Figures begin with the largest, and text with A. */
	sort() {
		const { value, text } = this.columns.find(column => column.title === this.sorted) ?? this.columns[0];
		const sign = this.reversed ? -1 : 1;

		if (value) {
			this.rows.sort((a, b) => sign * (value(b) - value(a)));
			return;
		}
		const keyed = this.rows.map(row => ({ row, key: text(row).toLowerCase() }));
		this.rows = keyed.sort((a, b) => a.key < b.key ? -sign : a.key > b.key ? sign : 0).map(({ row }) => row);
	}

	/**
	 * @param {TableColumn<Row>} column
	 * @param {number} index
	 */
	heading({ title, value, width }, index) {
		const button = element('button', '', title), cell = element('th', value ? 'figure' : '', button);

		cell.style.width = width ?? '';
		if (title === this.sorted)
			cell.setAttribute('aria-sort', Boolean(value) === this.reversed ? 'ascending' : 'descending');
		button.onclick = () => {
			this.reversed = title === this.sorted && !this.reversed;
			this.sorted = title;
			this.isSortChosen = true;
			this.sort();
			this.show();
			this.box.querySelectorAll('button')[index].focus();
		};
		return cell;
	}

	/**
	 * One row of a table takes the Tab key, and arrows lead to the others.
	 * @param {Row} row
	 * @param {number} index
	 */
	line(row, index) {
		const line = element('tr', '', ...this.columns.map(({ text, value, part, detail, draw, isCode }) => {
			const cell = element('td', value ? `figure${part ? ' share' : ''}` : isCode ? 'code' : 'faint', draw?.(row) ?? text(row));

			if (part)
				cell.style.setProperty('--part', `${100 * part(row) || 0}%`);
			if (!value)
				cell.title = (detail ?? text)(row);
			return cell;
		}));
		const go = (/** @type {?Element} */ other) => other instanceof HTMLElement && other.focus();

		line.tabIndex = index ? -1 : 0;
		line.onclick = () => selectsText(line) || this.choose(row);
		line.onkeydown = event => keyDispatch(event, {
			'ArrowUp': () => go(line.previousElementSibling),
			'ArrowDown': () => go(line.nextElementSibling),
			'Enter': () => this.choose(row),
			' ': () => this.choose(row),
		});
		return line;
	}

	show() {
		const left = this.rows.length - this.most;
		const head = element('thead', '', element('tr', '', ...this.columns.map((column, i) => this.heading(column, i))));
		const body = element('tbody', '');

		this.rows.slice(0, this.most).forEach((row, i) => body.append(this.line(row, i)));
		this.box.replaceChildren(this.rows.length ? element('table', '', head, body) : element('p', 'faint', this.empty));
		this.currentMark(this.isCurrent);
		if (left <= 0)
			return;
		this.box.appendChild(element('button', 'more', `Show more: ${counted(left, 'row')} left`)).onclick = () => {
			const next = this.most;

			this.most += Math.min(2 * this.most, 2000);
			this.show();
			this.box.querySelector('tbody')?.rows[next].focus();
		};
	}

	/** @param {(row: Row) => boolean} isCurrent */
	currentMark(isCurrent) {
		this.isCurrent = isCurrent;
		this.box.querySelectorAll('tbody tr').forEach((line, i) => line.setAttribute('aria-current', String(isCurrent(this.rows[i]))));
	}
}
