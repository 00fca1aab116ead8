// SPDX-License-Identifier: MIT
// What the user has chosen, and the samples that this leaves.

/**
 * @typedef {{first: number, end: number}} Slices
 *
 * @typedef {object} Filters
 * @property {PageEvent} event
 * @property {?(Process | string)} process one, or all of a name
 * @property {?string} container
 * @property {?Thread} thread
 * @property {?number} cpu
 * @property {?Slices} range
 */

const NO_FILTERS = { process: null, container: null, thread: null, cpu: null, range: null };

/**
 * The event and the range are not looked at.
 * @param {Filters} filters
 * @param {Run} run
 */
function runPasses({ process, container, thread, cpu }, run) {
	return (process === null || process === run.thread.process || process === run.thread.process.name) &&
		(container === null || container === run.thread.container) &&
		(thread === null || thread === run.thread) && (cpu === null || cpu === run.cpu);
}

/**
 * The part of a cell's weight that lies in the range.
 * @param {Profile['cells']} cells
 * @param {number} i
 * @param {Slices} range
 */
function weightWithin(cells, i, range) {
	const slice = cells.slice[i], span = cells.span[i];

	if (span === 1)
		return slice >= range.first && slice < range.end ? cells.weight[i] : 0;
	return cells.weight[i] / span * Math.max(0, Math.min(slice + span, range.end) - Math.max(slice, range.first));
}

/** The samples that pass the filters, added up in the ways that several views need. */
class Tally {
	/**
	 * @param {Profile} profile
	 * @param {CallTree} tree
	 * @param {Filters} filters
	 */
	constructor(profile, tree, filters) {
		this.profile = profile;
		this.tree = tree;
		this.filters = filters;
		this.isFiltered = Object.keys(NO_FILTERS).some(key => filters[/** @type {keyof Filters} */ (key)] !== null);
		/** By the profile's nodes, which know their lines. */
		this.leaves = this.leavesSum();
		/** By the tree's nodes. */
		this.self = new Amounts(tree.count);
		this.total = new Amounts(tree.count);
		/** By function. */
		this.functionSelf = new Amounts(tree.functions.length);

		for (let i = 1; i < profile.nodes.count; i++)
			this.self.add(tree.nodeOf[i], this.leaves, i);
		for (let node = tree.count - 1; node; node--) {
			this.total.add(node, this.self, node);
			this.total.add(tree.parent[node], this.total, node);
			this.functionSelf.add(tree.func[node], this.self, node);
		}
		this.samples = this.total.samples[0];
		this.weight = this.total.weight[0];
		this.functionTotal = tree.sum(this.total, tree.functions.length, node => tree.func[node]);
		/** @type {Set<number>} The functions that some of this event's pruned stacks had. */
		this.pruned = new Set();
		this.hiddenAdd();
	}

	leavesSum() {
		const { cells, runs, nodes, about } = this.profile, leaves = new Amounts(nodes.count);
		const range = this.filters.range ?? { first: 0, end: about.slices };

		for (const run of runs) {
			if (run.event !== this.filters.event.index || !runPasses(this.filters, run))
				continue;
			for (let i = run.first; i < run.end && cells.slice[i] < range.end; i++) {
				leaves.weight[cells.node[i]] += weightWithin(cells, i, range);
				if (cells.slice[i] >= range.first)
					leaves.samples[cells.node[i]] += cells.samples[i];
			}
		}
		return leaves;
	}

	/** What pruning took from a total is known only for all samples together. */
	hiddenAdd() {
		for (const { func, event, samples, weight } of this.profile.hidden) {
			if (event !== this.filters.event.index || (!this.tree.inlined && isInlined(this.tree.functions[func])))
				continue;
			this.pruned.add(func);
			if (!this.isFiltered) {
				this.functionTotal.samples[func] += samples;
				this.functionTotal.weight[func] += weight;
			}
		}
	}

	/**
	 * "≥" if the function's total may be too low.
	 * @param {number} func
	 */
	totalSign(func) {
		const { kind } = this.tree.functions[func];
		const isPool = kind === KIND.pool || kind === KIND.inlinedPool;

		return isPool || (this.isFiltered && this.pruned.has(func)) ? '≥' : '';
	}

	/** @param {number} weight */
	share(weight) {
		return shareText(weight, this.weight);
	}

	/**
	 * As "120 samples, 120 ms".
	 * @param {number} samples
	 * @param {number} weight
	 */
	amount(samples, weight) {
		const { isWait, isTime } = this.filters.event;

		return counted(samples, isWait ? 'wait' : 'sample') + (isTime ? `, ${durationText(weight)}` : '');
	}
}

/**
 * @typedef {object} State
 * @property {Filters} filters
 * @property {boolean} inlined
 * @property {string} search
 * @property {number} focus the function whose callers are shown, or -1 for the hottest
 *
 * @typedef {(changed: Set<keyof State | 'tally' | 'look'>) => void} Listener
 */

/** Holds the state, and tells the views what changed. */
class Store {
	/** @param {Profile} profile */
	constructor(profile) {
		const { events, about } = profile;
		const event = events.find(each => each.index === about.event) ?? events.find(each => each.samples) ?? events[0];

		this.profile = profile;
		/** @type {State} */
		this.state = { filters: { ...NO_FILTERS, event }, inlined: about.inlined, search: '', focus: -1 };
		this.tally = new Tally(profile, new CallTree(profile, about.inlined), this.state.filters);
		/** @type {?((text: string) => boolean)} Null while nothing is searched for. */
		this.matches = null;
		/** @type {Listener[]} */
		this.listeners = [];
	}

	/** @param {Partial<State>} changes */
	set(changes) {
		/** @type {Parameters<Listener>[0]} */
		const changed = new Set(/** @type {(keyof State)[]} */ (Object.keys(changes)));
		const { inlined, filters, search } = Object.assign(this.state, changes);
		const { tree } = this.tally;

		if (changed.has('filters') || changed.has('inlined')) {
			this.tally = new Tally(this.profile, tree.inlined === inlined ? tree : new CallTree(this.profile, inlined), filters);
			changed.add('tally');
		}
		this.matches = search ? matcherCreate(search) : null;
		this.listeners.forEach(listener => listener(changed));
	}

	/** @param {Partial<Filters>} changes */
	filter(changes) {
		this.set({ filters: { ...this.state.filters, ...changes } });
	}

	/**
	 * Chooses whole slices, at least one.
	 * @param {number} first
	 * @param {number} end
	 */
	rangeSet(first, end) {
		const { slices } = this.profile.about;

		first = clamp(Math.round(first), 0, slices - 1);
		end = clamp(Math.round(end), first + 1, slices);
		this.filter({ range: first || end < slices ? { first, end } : null });
	}

	/** The colours or the width have changed. */
	redraw() {
		this.listeners.forEach(listener => listener(new Set(['look'])));
	}
}

/**
 * Finds a part of a name in any letter case, or /an expression/.
 * @param {string} search
 * @returns {(text: string) => boolean}
 */
function matcherCreate(search) {
	const literal = new RegExp(search.replace(/[^\w\s]/g, character => character < '\x80' ? `\\${character}` : character), 'i');
	let pattern = literal;

	try {
		if (/^\/.+\/$/.test(search))
			pattern = new RegExp(search.slice(1, -1));
	} catch {
		pattern = literal;
	}
	return text => pattern.test(text);
}
