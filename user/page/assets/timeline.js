// SPDX-License-Identifier: MIT
// The timeline: lanes on one axis, and the choice of a range by dragging or by keys.

const LANES_AT_FIRST = 48;
const COLUMN_PX = 2;
const DRAG_PX = 4; // a shorter drag is a click
const MOMENTS_LISTED = 500;
const LEGEND_WORDS = { lost: 'lost or throttled', paused: 'not measured' };

/** @param {string} name */
function colourVariable(name) {
	return `--${name === 'traffic' ? 'read' : name}`;
}

class Timeline {
	/** @param {Store} store */
	constructor(store) {
		const { profile } = store;

		this.store = store;
		this.whole = { first: 0, end: profile.about.slices };
		this.view = this.whole;
		this.byThread = profile.hasWaits;
		this.most = LANES_AT_FIRST;
		this.grid = new Grid(profile, this.view, 1);
		/** @type {Lane[]} */
		this.lanes = [];
		/** @type {?number} Where the pointer went down. */
		this.dragX = null;
		this.marks = profile.info.moments.flatMap(({ kind, time_ns: ns, duration_ns: length, text }) =>
			kind === 'pause' || ns === null ? [] : [{ ns, text: kind === 'mark' ? text ?? 'mark' : `suspended${length ? ` for ${durationText(length)}` : ''}` }]);

		byId('by-cpu').onclick = () => this.change({ byThread: false, most: LANES_AT_FIRST });
		byId('by-thread').onclick = () => this.change({ byThread: true, most: LANES_AT_FIRST });
		byId('more-lanes').onclick = () => this.change({ most: this.most * 3 });
		byId('time-in').onclick = () => this.change({ view: store.state.filters.range ?? this.view });
		byId('time-out').onclick = () => this.change({ view: this.whole });
		byId('timeline').onkeydown = event => this.keyHandle(event);
		byId('timeline-hint').textContent = `Drag to choose a range, in slices of ${durationText(profile.about.sliceNs)}`;
		this.pointerListen();
		this.momentsList();
		store.listeners.push(changed => (changed.has('filters') || changed.has('look')) && this.show());
		this.show();
	}

	/** @param {{byThread?: boolean, most?: number, view?: Slices}} changes */
	change(changes) {
		Object.assign(this, changes);
		this.show();
	}

	/** Slices for a column: enough for some pixels, and for some samples, or a steady load would flicker. */
	stepChoose() {
		const { profile, state: { filters: { event } } } = this.store, slices = this.view.end - this.view.first;
		const perSlice = event.samples / Math.max(profile.info.cpus.length, 1) / profile.about.slices;
		const steady = event.isWait || (this.byThread && profile.hasWaits) ? 1 : Math.min(8 / perSlice, slices / 100);

		return Math.ceil(Math.max(1, steady, slices * COLUMN_PX / Math.max(byId('overlay').clientWidth, 100)));
	}

	show() {
		const { profile, state: { filters } } = this.store, { range } = filters;
		const focused = this.labels().indexOf(/** @type {HTMLElement} */ (document.activeElement));

		this.grid = new Grid(profile, this.view, this.stepChoose());
		const { lanes, omitted } = lanesCreate(this.grid, filters, this.byThread, this.most);
		this.lanes = lanes;
		byId('lanes').replaceChildren(...lanes.map(lane => this.laneElement(lane)));
		this.labels()[focused]?.focus({ preventScroll: true });
		byId('more-lanes').hidden = !omitted;
		byId('more-lanes').textContent = `Show more: ${counted(omitted, this.byThread ? 'thread' : 'CPU')} left`;
		byId('by-cpu').setAttribute('aria-pressed', String(!this.byThread));
		byId('by-thread').setAttribute('aria-pressed', String(this.byThread));
		inputById('time-in').disabled = !range || range === this.view;
		inputById('time-out').disabled = this.view === this.whole;
		this.marksShow();
		this.ticksShow();
		this.rangeShow(range);
		this.legendShow();
		this.paint();
	}

	labels() {
		return /** @type {HTMLElement[]} */ ([...byId('lanes').querySelectorAll('[role=button]')]);
	}

	/** @param {Lane} lane */
	laneElement({ name, figure, key, full, valueText }) {
		const { thread, cpu } = this.store.state.filters, chosen = this.byThread ? thread : cpu;
		const scale = key === null && full ? [element('small', '', `0 to ${valueText(full)}`)] : [];
		const label = element('div', '', element('span', '', name, ...scale), element('span', 'faint', figure));
		const size = key === null ? ' tall' : this.lanes.length > 14 ? ' thin' : '';
		const isOther = key !== null && chosen !== null && chosen !== key;

		if (key !== null) {
			label.tabIndex = -1;
			label.title = typeof key === 'number' ? name : `${name}, in ${key.process.name} ${key.process.pid < 0 ? '' : key.process.pid}`;
			label.setAttribute('role', 'button');
			label.setAttribute('aria-pressed', String(chosen === key));
			label.onclick = event => event.detail && selectsText(label) ||
				this.store.filter(typeof key === 'number' ? { cpu: chosen === key ? null : key } : { thread: chosen === key ? null : key });
		}
		return element('div', `lane${size}${isOther ? ' other' : ''}`, label, element('canvas', ''));
	}

	paint() {
		const style = getComputedStyle(document.documentElement);
		const canvases = [...byId('lanes').querySelectorAll('canvas')];
		const sizes = canvases.map(canvas => [canvas.clientWidth, canvas.clientHeight]);

		canvases.forEach((canvas, i) => [canvas.width, canvas.height] = sizes[i].map(px => Math.round(px * devicePixelRatio)));
		canvases.forEach((canvas, i) => lanePaint(canvas, this.lanes[i], this.grid, name => style.getPropertyValue(colourVariable(name))));
	}

	legendShow() {
		const used = this.lanes.flatMap(lane => Object.keys(lane.layers).filter(name => lane.layers[name].some(value => value > 0)));
		const gaps = this.store.profile.gaps.map(gapColour);

		if (this.lanes.some(lane => Object.values(lane.layers)[0].some(Number.isNaN)))
			gaps.push('paused');
		byId('legend').replaceChildren(...[...new Set([...used, ...gaps])].map(name => {
			const swatch = element('i', '');

			swatch.style.background = `var(${colourVariable(name)})`;
			return element('span', '', swatch, name === 'lost' || name === 'paused' ? LEGEND_WORDS[name] : name);
		}));
	}

	/**
	 * @template {HTMLElement} Placed
	 * @param {Placed} placed
	 * @param {number} ns
	 */
	placeAt(placed, ns) {
		placed.style.left = `${100 * this.grid.placeOf(ns)}%`;
		return placed;
	}

	ticksShow() {
		const from = this.grid.timeAt(0), until = this.grid.timeAt(1), width = Math.max(byId('overlay').clientWidth, 100);
		const least = Math.max((until - from) * 80 / width, 1), decade = 10 ** Math.floor(Math.log10(least));
		const step = decade * ([1, 2, 5].find(factor => decade * factor >= least) ?? 10), ticks = [];

		for (let tick = Math.ceil(from / step); this.grid.placeOf(tick * step) < 1 - 40 / width && ticks.length < 100; tick++)
			ticks.push(this.placeAt(element('span', '', `${secondsText(tick * step)} s`), tick * step));
		byId('ticks').replaceChildren(...ticks);
	}

	/** Of marks that crowd each other, the first stands for all. */
	marksShow() {
		const width = byId('overlay').clientWidth, xOf = (/** @type {number} */ ns) => this.grid.placeOf(ns) * width;
		let lastX = -Infinity;
		const shown = this.marks.filter(({ ns }) => xOf(ns) >= 0 && xOf(ns) <= width && xOf(ns) >= lastX + 6 && (lastX = xOf(ns), true));

		byId('marks').hidden = !this.marks.length;
		byId('mark-lines').replaceChildren(...shown.map(({ ns }) => this.placeAt(element('div', ''), ns)));
		byId('marks').replaceChildren(...shown.map((mark, i) => {
			const label = this.placeAt(link(mark.text, () => this.markChoose(mark.ns)), mark.ns);

			label.title = `${mark.text}, at ${secondsText(mark.ns)} s`;
			label.tabIndex = -1;
			label.style.maxWidth = `${(shown[i + 1] ? xOf(shown[i + 1].ns) : width) - xOf(mark.ns)}px`;
			return label;
		}));
	}

	/**
	 * From a mark to the next.
	 * @param {number} ns
	 */
	markChoose(ns) {
		const { profile } = this.store;

		this.store.rangeSet(profile.sliceOf(ns), profile.sliceOf(this.marks.find(mark => mark.ns > ns)?.ns ?? Infinity));
	}

	momentsList() {
		const { gaps, info } = this.store.profile, count = this.marks.length + gaps.length + info.omitted_moments;
		const items = [
			...this.marks.slice(0, MOMENTS_LISTED).map(({ ns, text }) => ({ ns, words: [`${secondsText(ns)} s: `, link(text, () => this.markChoose(ns))] })),
			...gaps.slice(0, MOMENTS_LISTED).map(gap => ({ ns: gap.startNs, words: [gapText(gap)] })),
		].sort((a, b) => a.ns - b.ns).map(({ words }) => element('li', '', ...words));
		const [summary, list] = byId('moments').children;

		if (count > items.length)
			items.push(element('li', '', `and ${countText(count - items.length)} more`));
		byId('moments').hidden = !count;
		summary.textContent = `Marks and gaps (${countText(count)})`;
		list.append(...items);
	}

	/** @param {?Slices} range */
	rangeShow(range) {
		const { profile } = this.store, box = byId('range');

		box.hidden = !range;
		if (!range)
			return;
		const [left, right] = [range.first, range.end].map(slice => clamp(this.grid.placeOf(profile.timeOf(slice)), -0.01, 1.01));
		box.style.left = `${100 * left}%`;
		box.style.width = `${100 * (right - left)}%`;
	}

	/** @param {number} x in the window */
	timeAt(x) {
		const { left, width } = byId('overlay').getBoundingClientRect();

		return this.grid.timeAt(clamp((x - left) / width, 0, 1));
	}

	/**
	 * The slices that a drag touches.
	 * @param {number} fromX
	 * @param {number} toX
	 */
	dragged(fromX, toX) {
		const [first, end] = [Math.min(fromX, toX), Math.max(fromX, toX)].map(x => this.store.profile.sliceOf(this.timeAt(x)));

		return { first: Math.floor(first), end: Math.ceil(end) };
	}

	pointerListen() {
		const tracks = byId('tracks'), { profile } = this.store;

		tracks.onpointerdown = event => {
			if (event.button || !(event.target instanceof HTMLCanvasElement))
				return;
			event.preventDefault();
			tracks.setPointerCapture(event.pointerId);
			this.dragX = event.clientX;
		};
		tracks.onpointermove = event => {
			if (this.dragX === null)
				return tipShow(event, this.tipLines(event));
			const range = this.dragged(this.dragX, event.clientX), [from, until] = [profile.timeOf(range.first), profile.timeOf(range.end)];

			this.rangeShow(range);
			tipShow(event, [durationText(until - from), `${secondsText(from)} to ${secondsText(until)} s`]);
		};
		tracks.onpointerup = event => {
			if (this.dragX === null)
				return;
			const { first, end } = Math.abs(event.clientX - this.dragX) < DRAG_PX ? this.whole : this.dragged(this.dragX, event.clientX);

			this.dragX = null;
			tipShow(event, []);
			this.store.rangeSet(first, end);
		};
		tracks.onpointercancel = () => {
			this.dragX = null;
			this.rangeShow(this.store.state.filters.range);
		};
		tracks.onpointerleave = event => tipShow(event, []);
	}

	/** @param {PointerEvent} event */
	tipLines({ target, clientX }) {
		const lane = this.lanes[[...byId('lanes').querySelectorAll('canvas')].findIndex(canvas => canvas === target)];

		if (!lane)
			return [];
		const { grid } = this, slice = grid.profile.sliceOf(this.timeAt(clientX));
		const column = clamp(Math.floor((slice - grid.view.first) / grid.step), 0, grid.columns - 1);
		const [from, until] = [grid.timeOf(column), grid.timeOf(column + 1)];

		return [`${lane.name}, ${secondsText(from)} to ${secondsText(until)} s`,
			...Object.entries(lane.layers).filter(([, layer]) => layer[column] !== 0).map(([name, layer]) =>
				`${name}: ${Number.isNaN(layer[column]) ? 'not counted' : lane.valueText(layer[column])}`),
			...lane.gaps.filter(gap => gap.startNs <= until && gap.endNs >= from).slice(0, 5).map(gapText)];
	}

	/**
	 * @param {number} direction
	 * @param {boolean} onlyEnd
	 */
	rangeMove(direction, onlyEnd) {
		const { range } = this.store.state.filters, { view } = this;
		const step = Math.ceil((view.end - view.first) / 40);

		if (!range)
			return this.store.rangeSet(...direction > 0 ? /** @type {const} */ ([view.first, view.first + 4 * step]) :
				/** @type {const} */ ([view.end - 4 * step, view.end]));
		const move = onlyEnd ? direction * step : clamp(direction * step, -range.first, this.whole.end - range.end);
		this.store.rangeSet(range.first + (onlyEnd ? 0 : move), range.end + move);
	}

	/** @param {KeyboardEvent} event */
	keyHandle(event) {
		const labels = this.labels(), at = labels.findIndex(label => label === event.target);
		/** @type {Record<string, () => void>} */
		const actions = {
			'ArrowLeft': () => this.rangeMove(-1, event.shiftKey),
			'ArrowRight': () => this.rangeMove(1, event.shiftKey),
			'ArrowUp': () => (labels[at - 1] ?? byId('timeline')).focus(),
			'ArrowDown': () => labels[at + 1]?.focus(),
			'Escape': () => this.store.filter({ range: null }),
			'+': () => byId('time-in').click(),
			'=': () => byId('time-in').click(),
			'-': () => byId('time-out').click(),
			...at >= 0 && { 'Enter': () => labels[at].click(), ' ': () => labels[at].click() },
		};

		keyDispatch(event, actions);
	}
}
