// SPDX-License-Identifier: MIT
// The tabs of top-down and of the other metrics: the whole, and then each function.

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} label
 * @property {?string} title
 * @property {?string} unit
 * @property {?string} parent
 * @property {?string} core_type
 * @property {?number} value
 * @property {?number} margin
 * @property {boolean} noisy
 *
 * @typedef {CodeRow & {core_type: ?string, percent: ?number, samples: number, noisy: boolean, margin: ?number,
 *   bound: ?string, sentence: ?string} & Record<string, any>} MetricRow It also has each metric's value.
 * @typedef {{metrics?: Metric[], rows?: MetricRow[]}} MetricSheet
 */

/**
 * The core types that have samples.
 * @param {MetricSheet} sheet
 */
function scopesOf({ metrics = [], rows = [] }) {
	return [...new Set(rows.map(row => row.core_type))].map(type => ({
		where: type ? ` on core type ${type}` : '',
		metrics: metrics.filter(metric => metric.core_type === type),
		rows: rows.filter(row => row.core_type === type),
	}));
}

/**
 * @param {Metric} metric
 * @param {?number} value
 * @param {boolean} isNoisy
 */
function metricText({ unit }, value, isNoisy) {
	if (value === null)
		return '–';
	if (unit === '%')
		return isNoisy ? `~${fixedText(value, 1)}%` : percentText(value);
	return (isNoisy ? '~' : '') + fixedText(value, 2);
}

/**
 * @param {Metric[]} metrics
 * @returns {TableColumn<MetricRow>[]}
 */
function metricColumns(metrics) {
	return metrics.map(metric => ({
		title: metric.label, width: figureWidth(metric.label), value: row => row[metric.name] ?? -1,
		text: row => metricText(metric, row[metric.name], row.noisy),
	}));
}

/** @returns {TableColumn<MetricRow>[]} */
function rankColumns() {
	return [percentColumn('Share', row => row.percent, true), countColumn('Samples', row => row.samples)];
}

/**
 * The two levels as segments. A node's parts are fitted to its width.
 * @param {Metric[]} metrics
 * @param {(metric: Metric) => ?number} valueOf
 */
function slotSegments(metrics, valueOf) {
	const first = metrics.filter(metric => !metric.parent);
	const colourOf = (/** @type {Metric} */ metric) => metric.name.replace('_percent', '');
	/** @type {(metric: Metric, colour: string) => Segment} */
	const segment = (metric, colour) => ({ label: metric.label, percent: valueOf(metric) ?? 0, colour });

	return {
		upper: first.map(metric => segment(metric, colourOf(metric))),
		lower: first.flatMap(parent => {
			const parts = metrics.filter(metric => metric.parent === parent.name).map(metric => segment(metric, colourOf(parent)));
			const room = valueOf(parent) ?? 0, sum = parts.reduce((all, { percent }) => all + percent, 0);

			return [...parts.map(part => ({ ...part, percent: sum > room ? part.percent * room / sum : part.percent })),
				{ label: '', percent: Math.max(room - sum, 0), colour: null }];
		}),
	};
}

/**
 * @param {Metric[]} metrics
 * @param {(metric: Metric) => ?number} valueOf
 * @param {number} width
 */
function slotBars(metrics, valueOf, width) {
	const { upper, lower } = slotSegments(metrics, valueOf);

	return [stackedBar(upper, '', width), ...metrics.some(metric => metric.parent) ? [stackedBar(lower, 'parts', width)] : []];
}

/**
 * @param {HTMLElement} body
 * @param {MetricSheet} sheet
 */
function topdownFill(body, sheet) {
	scopesOf(sheet).forEach(({ where, metrics, rows }, index) => {
		const first = metrics.filter(metric => !metric.parent), detail = element('div', 'slots'), width = body.clientWidth;
		const boundOf = (/** @type {MetricRow} */ row) => metrics.find(metric => metric.name === row.bound);
		/** @type {TableColumn<MetricRow>[]} */
		const columns = [
			...rankColumns(),
			{
				title: 'Slots', text: () => '', width: '11%',
				draw: row => stackedBar(slotSegments(first, metric => row[metric.name]).upper, row.bound ? '' : 'noisy', 0),
			},
			...metricColumns(first),
			{ title: '±', value: row => row.margin ?? 100, text: row => row.margin === null ? '–' : fixedText(row.margin, 1), width: '52px' },
			{ title: 'Bound by', text: row => boundOf(row)?.label ?? (row.noisy && row.margin !== null ? 'too few samples' : '–'), width: '124px' },
			{ ...CODE_COLUMNS[0], detail: row => `${row.function} in ${row.module}` },
		];
		/** @param {MetricRow} row */
		const choose = row => {
			table.currentMark(other => other === row);
			detail.replaceChildren(element('h3', '', 'The slots of ', element('code', '', shortened(row.function, 200)),
				element('span', 'faint', `in ${row.module}, ${percentText(row.percent)} of the time`)),
			...slotBars(metrics, metric => row[metric.name], width),
			element('p', 'verdict', row.sentence ?? 'Its samples do not tell what bounds it.'));
		};

		body.append(sheetHeading(`What became of the pipeline’s slots${where}`, ''), ...slotBars(metrics, metric => metric.value, width),
			colourKeys(slotSegments(first, () => 0).upper.map((key, i) => ({ ...key, label: `${key.label}: ${first[i].title}` }))),
			sheetHeading(`By function${where}`, 'Choose one to see it below'));
		const table = sheetTable(body, `topdown-${index}`, columns, rows, choose);

		body.append(detail);
		choose(rows[0]);
	});
}

/**
 * @param {HTMLElement} body
 * @param {MetricSheet} sheet
 * @param {Store} store
 */
function metricsFill(body, sheet, store) {
	scopesOf(sheet).forEach(({ where, metrics, rows }, index) => {
		body.append(element('div', 'tiles', ...metrics.map(metric =>
			element('div', '', strong(metricText(metric, metric.value, metric.noisy)), element('span', 'faint', `${metric.title}${where}`)))),
		sheetHeading(`By function${where}`, ''));
		sheetTable(body, `metrics-${index}`, [...rankColumns(), ...metricColumns(metrics), ...CODE_COLUMNS], rows,
			row => functionReveal(store, row));
	});
}
