// SPDX-License-Identifier: MIT
// What the timeline's lanes hold, and how one is painted.

/** By enum trace_gap_cause. */
const GAP_WORDS = ['', 'lost, as the ring was full', 'records of tasks lost', 'throttled', 'lost in the source',
	'counters taken by something else', 'paused', 'suspended', 'offline', 'waits lost or left out'];
const GAP_PAUSED = 6, GAP_OFFLINE = 8, GAP_WAITS = 9;

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} figure for the chosen range
 * @property {?(number | Thread)} key its CPU or thread
 * @property {Record<string, Float64Array>} layers by colour, from the bottom up; a value for each column
 * @property {number} full the value that fills its height
 * @property {(value: number) => string} valueText
 * @property {Gap[]} gaps
 */

/** The slices in view, in columns of several each. */
class Grid {
	/**
	 * @param {Profile} profile
	 * @param {Slices} view
	 * @param {number} step
	 */
	constructor(profile, view, step) {
		this.profile = profile;
		this.view = view;
		this.step = step;
		this.columns = Math.ceil((view.end - view.first) / step);
		/** For each slice; -1 outside the view. */
		this.columnOf = Int16Array.from({ length: profile.about.slices },
			(_, slice) => slice < view.first || slice >= view.end ? -1 : Math.floor((slice - view.first) / step));
	}

	/** @param {number} column */
	timeOf(column) {
		return this.profile.timeOf(Math.min(this.view.first + column * this.step, this.view.end));
	}

	/**
	 * From 0 to 1 across the view.
	 * @param {number} ns
	 */
	placeOf(ns) {
		return (ns - this.timeOf(0)) / (this.timeOf(this.columns) - this.timeOf(0));
	}

	/** @param {number} place */
	timeAt(place) {
		return this.timeOf(0) + place * (this.timeOf(this.columns) - this.timeOf(0));
	}

	/** @param {string[]} colours */
	layers(colours) {
		return Object.fromEntries(colours.map(colour => [colour, new Float64Array(this.columns)]));
	}

	/**
	 * @param {Float64Array} layer
	 * @param {number} cell
	 */
	cellAdd(layer, cell) {
		const { cells } = this.profile, { first, end } = this.view;
		const slice = cells.slice[cell], span = cells.span[cell], last = Math.min(slice + span, end);

		for (let at = Math.max(slice, first); at < last;) {
			const column = this.columnOf[at], next = Math.min(first + (column + 1) * this.step, last);

			layer[column] += cells.weight[cell] / span * (next - at);
			at = next;
		}
	}

	/**
	 * Turns weights into weights a nanosecond.
	 * @param {Lane['layers']} layers
	 * @param {boolean} areSamples of which one in a sliver of a last column would dwarf all others
	 */
	ratesMake(layers, areSamples) {
		const leastNs = areSamples ? this.step * this.profile.about.sliceNs : 0;

		for (const layer of Object.values(layers))
			layer.forEach((weight, column) => layer[column] = weight / Math.max(this.timeOf(column + 1) - this.timeOf(column), leastNs));
		return layers;
	}
}

/** @param {Lane['layers']} layers */
function layersPeak(layers) {
	const all = Object.values(layers);

	return all[0].reduce((peak, _, column) => Math.max(peak, all.reduce((sum, layer) => sum + layer[column], 0) || 0), 0);
}

/**
 * @param {Grid} grid
 * @param {PageEvent} event
 * @param {Run[]} runs
 */
function activityLayers(grid, event, runs) {
	const { columnOf, profile: { cells: { slice, node, weight }, nodeInKernel } } = grid;
	const layers = grid.layers(!event.isWait ? ['user', 'kernel', 'idle'] : event.index === BLOCKED ? ['blocked'] : ['runnable']);
	const [first, kernel, idle] = Object.values(layers);

	for (const run of runs) {
		const isIdle = run.thread.process.pid === 0, end = run.event === event.index ? run.end : 0;

		for (let i = run.first; i < end; i++) {
			if (event.isWait)
				grid.cellAdd(first, i);
			else if (columnOf[slice[i]] >= 0)
				(isIdle ? idle : nodeInKernel[node[i]] ? kernel : first)[columnOf[slice[i]]] += weight[i];
		}
	}
	return grid.ratesMake(layers, !event.isWait);
}

/**
 * A thread runs whenever it does not wait, from when it is first seen until it is last seen. Once
 * waits may be missing, it also takes a sample to say so.
 * @param {Grid} grid
 * @param {Thread} thread
 * @param {Run[]} runs
 */
function stateLayers(grid, thread, runs) {
	const layers = grid.layers(['running', 'runnable', 'blocked']), { running, runnable, blocked } = layers;
	const { gaps, about } = grid.profile, pauses = gaps.filter(gap => gap.cause === GAP_PAUSED);
	const sureUntil = about.waitsAreWhole ? gaps.find(gap => gap.cause === GAP_WAITS)?.startNs ?? Infinity : 0;
	const sampled = new Float64Array(grid.columns);

	for (const run of runs)
		for (let i = run.first; i < run.end; i++)
			grid.cellAdd(run.event === BLOCKED ? blocked : run.event === RUNNABLE ? runnable : sampled, i);
	for (let column = 0; column < grid.columns; column++) {
		const from = Math.max(grid.timeOf(column), thread.firstNs), until = Math.min(grid.timeOf(column + 1), thread.lastNs);
		const paused = pauses.some(gap => gap.startNs < until && gap.endNs > from);

		if (sampled[column] || (!paused && until <= sureUntil))
			running[column] = Math.max(0, until - from - runnable[column] - blocked[column]);
	}
	return grid.ratesMake(layers, false);
}

/**
 * @param {Grid} grid
 * @param {Traffic} traffic
 * @param {Slices} range
 * @returns {Lane}
 */
function socketLane(grid, { socket, countedNs, total, read }, range) {
	/**
	 * NaN where nothing was counted.
	 * @type {(rates: Float64Array, first: number, end: number) => number}
	 */
	const mean = (rates, first, end) => {
		let sum = 0, ns = 0;

		for (let i = first; i < end; ns += countedNs[i++])
			sum += rates[i] * countedNs[i];
		return sum / ns;
	};
	const isSplit = !read.some(Number.isNaN), layers = grid.layers(isSplit ? ['read', 'write'] : ['traffic']);
	const average = mean(total, range.first, range.end);

	for (let column = 0; column < grid.columns; column++) {
		const first = grid.view.first + column * grid.step, end = Math.min(first + grid.step, grid.view.end);

		if (isSplit) {
			layers.read[column] = mean(read, first, end);
			layers.write[column] = Math.max(0, mean(total, first, end) - layers.read[column]);
		} else {
			layers.traffic[column] = mean(total, first, end);
		}
	}
	return {
		name: `Socket ${socket} memory`, figure: Number.isNaN(average) ? 'not counted' : rateText(average),
		key: null, layers, full: layersPeak(layers), valueText: rateText, gaps: [],
	};
}

/**
 * The CPUs in order, or the threads by weight. A lane's own filter leaves the others in view.
 * @param {Profile} profile
 * @param {Filters} filters
 * @param {boolean} byThread
 */
function runsGroup({ runs, cells, info, hasWaits }, filters, byThread) {
	const others = { ...filters, ...byThread ? { thread: null } : { cpu: null } }, anywhere = { ...others, cpu: null };
	const { range } = filters;
	/** @type {Map<number | Thread, {runs: Run[], weight: number, inRange: number}>} */
	const groups = new Map(byThread ? [] : info.cpus.map(({ cpu }) => [cpu, { runs: [], weight: 0, inRange: 0 }]));

	for (const run of runs) {
		const counts = run.event === filters.event.index && runPasses(others, run), key = byThread ? run.thread : run.cpu;

		if (!counts && !(byThread && hasWaits && runPasses(anywhere, run)))
			continue;
		let group = groups.get(key);
		if (!group)
			groups.set(key, group = { runs: [], weight: 0, inRange: 0 });
		group.runs.push(run);
		for (let i = run.first; counts && i < run.end; i++) {
			group.weight += cells.weight[i];
			group.inRange += range ? weightWithin(cells, i, range) : cells.weight[i];
		}
	}
	return [...groups].sort((a, b) => byThread ? b[1].weight - a[1].weight : Number(a[0]) - Number(b[0]));
}

/**
 * @param {Grid} grid
 * @param {Filters} filters
 * @param {boolean} byThread
 * @param {number} most lanes of CPUs or threads
 */
function lanesCreate(grid, filters, byThread, most) {
	const { profile } = grid, { event } = filters, groups = runsGroup(profile, filters, byThread);
	const range = filters.range ?? { first: 0, end: profile.about.slices };
	const inRange = groups.reduce((sum, [, group]) => sum + group.inRange, 0);
	const all = activityLayers(grid, event, profile.runs.filter(run => runPasses(filters, run)));
	const withStates = byThread && profile.hasWaits;
	/** @type {Lane['valueText']} */
	const valueText = rate => event.isTime ? rate.toFixed(2) + (event.isWait ? ' threads' : ' CPUs') : `${magnitudeText(rate * 1e9)}/s`;
	const isPart = withStates || (event.isTime && (byThread || !event.isWait));
	/** @type {Lane[]} */
	const lanes = groups.slice(0, most).map(([key, group]) => {
		const type = profile.info.cpus.find(({ cpu }) => cpu === key)?.core_type;

		return {
			name: typeof key === 'number' ? `CPU ${key}${type ? ` (${type})` : ''}` : threadLabel(key),
			figure: shareText(group.inRange, inRange),
			key,
			layers: withStates && typeof key !== 'number' && key.tid > 0 ? stateLayers(grid, key, group.runs) : activityLayers(grid, event, group.runs),
			full: 1,
			valueText: isPart ? part => shareText(Math.min(part, 1), 1) : valueText,
			gaps: profile.gaps.filter(gap => gap.cpu < 0 || gap.cpu === key),
		};
	});
	const sockets = profile.traffic.map(traffic => socketLane(grid, traffic, range));
	const peak = lanes.reduce((highest, lane) => Math.max(highest, layersPeak(lane.layers)), 0);
	const trafficPeak = Math.max(...sockets.map(lane => lane.full));

	for (const lane of lanes)
		if (!lane.layers.running && !(event.isTime && isPart))
			Object.assign(lane, { full: peak, valueText });
	sockets.forEach(lane => lane.full = trafficPeak);
	/** @type {Lane} */
	const total = { name: event.isWait ? `All ${event.name} time` : `All ${event.name}`, figure: '', key: null, layers: all, full: layersPeak(all), valueText, gaps: profile.gaps };
	return { lanes: [total, ...sockets, ...lanes], omitted: groups.length - lanes.length };
}

/** @param {Gap} gap */
function gapText({ cause, cpu, startNs, endNs, count, merged }) {
	const what = GAP_WORDS[cause] || 'not sampled', lost = what.startsWith('lost') ? `${counted(count, 'sample')} ` : '';

	return `${secondsText(startNs)} to ${secondsText(endNs)} s${cpu < 0 ? '' : `, CPU ${cpu}`}: ${lost}${what}` +
		(merged > 1 ? ` (${countText(merged)} spans)` : '');
}

/** @param {Gap} gap */
function gapColour(gap) {
	return gap.cause === GAP_PAUSED || gap.cause === GAP_OFFLINE ? 'paused' : 'lost';
}

/**
 * @param {HTMLCanvasElement} canvas whose size is set
 * @param {Lane} lane
 * @param {Grid} grid
 * @param {(name: string) => string} colourOf
 */
function lanePaint(canvas, lane, grid, colourOf) {
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d')), { width, height } = canvas;
	const xOf = (/** @type {number} */ ns) => Math.round(grid.placeOf(ns) * width);
	const edges = Array.from({ length: grid.columns + 1 }, (_, column) => xOf(grid.timeOf(column)));
	const below = new Float64Array(grid.columns);
	const yOf = (/** @type {number} */ value) => height - Math.ceil(Math.min(value / lane.full, 1) * height - 1e-6);

	for (const [colour, layer] of Object.entries(lane.layers)) {
		context.fillStyle = colourOf(colour);
		context.beginPath();
		layer.forEach((value, column) => {
			if (!(value > 0))
				return;
			const bottom = yOf(below[column]), top = yOf(below[column] += value);

			context.rect(edges[column], top, edges[column + 1] - edges[column], bottom - top);
		});
		context.fill();
	}
	context.fillStyle = colourOf('paused');
	context.globalAlpha = 0.4;
	Object.values(lane.layers)[0].forEach((value, column) =>
		Number.isNaN(value) && context.fillRect(edges[column], 0, edges[column + 1] - edges[column], height));
	for (const gap of lane.gaps) {
		const left = xOf(gap.startNs), length = Math.max(xOf(gap.endNs) - left, 2 * devicePixelRatio);

		context.fillStyle = colourOf(gapColour(gap));
		context.globalAlpha = 0.4;
		context.fillRect(left, 0, length, height);
		context.globalAlpha = 1;
		context.fillRect(left, 0, length, 3 * devicePixelRatio);
	}
}
