// SPDX-License-Identifier: MIT
// The tab of branch records.

/**
 * @typedef {object} BranchSum
 * @property {number} count
 * @property {?number} percent
 * @property {?number} mispredictions_percent
 * @property {?number} mispredicted_percent
 * @property {?number} mean_cycles
 *
 * @typedef {BranchSum & {taken_percent: ?number} & Record<string, any>} Branch It has from_ and to_ fields.
 * @typedef {{mispredicted_records: ?number, branches: Branch[], mispredicted: Branch[], rows: (BranchSum & CodeRow)[]}} BranchSheet
 */

/**
 * @param {string} title
 * @param {string} end
 * @returns {TableColumn<Branch>}
 */
function endColumn(title, end) {
	const text = (/** @type {Branch} */ row) => {
		const offset = row[`${end}_function_offset`];

		return codeText(row[`${end}_function`] + (offset && offset !== '0x0' ? `+${offset}` : ''), row[`${end}_file`], row[`${end}_line`]);
	};

	return { title, text, detail: row => `${text(row)} in ${row[`${end}_module`]}`, isCode: true };
}

/**
 * @param {HTMLElement} body
 * @param {BranchSheet} sheet
 * @param {Store} store
 */
function branchesFill(body, sheet, store) {
	/** @type {TableColumn<BranchSum>[]} */
	const [share, blame, count, rate, cycles] = [
		percentColumn('Share', row => row.percent, true), percentColumn('Share', row => row.mispredictions_percent, true),
		countColumn('Count', row => row.count), percentColumn('Mispredicted', row => row.mispredicted_percent),
		countColumn('Cycles', row => row.mean_cycles),
	];
	const measured = [...sheet.mispredicted_records === null ? [] : [rate], ...sheet.rows.some(row => row.mean_cycles) ? [cycles] : []];
	/** @type {TableColumn<Branch>[]} */
	const rest = [count, percentColumn('Taken', row => row.taken_percent), ...measured, endColumn('From', 'from'), endColumn('To', 'to'),
		{ title: 'Module', text: row => row.from_module, width: '12%' }];
	const choose = (/** @type {Branch} */ row) => functionReveal(store, { function: row.from_function, module: row.from_module });

	if (sheet.mispredicted.length) {
		body.append(sheetHeading('Mispredicted branches', 'Shares are of all mispredictions'));
		sheetTable(body, 'mispredicted', [blame, ...rest], sheet.mispredicted, choose);
	}
	body.append(sheetHeading('Hot branches', 'Shares are of all taken branches'));
	sheetTable(body, 'branches', [share, ...rest], sheet.branches, choose);
	body.append(sheetHeading('By function', ''));
	sheetTable(body, 'branchers', [share, count, ...measured, ...CODE_COLUMNS], sheet.rows, row => functionReveal(store, row));
}
