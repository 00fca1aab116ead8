// SPDX-License-Identifier: MIT
// The top of the page: what ran and where, the findings, and what limits trust. Filters do not change it.

/** The kinds of warning that the text report calls notes. */
const MILD = ['timer', 'fallback', 'note', 'unnamed', 'newer', 'multiplexed', 'steady', 'partial', 'estimate',
	'cut-stacks', 'paused', 'no-lines', 'suspended', 'offline', 'core-types', 'no-wake-ups', 'noisy'];
const NOTES_SHOWN = 6;
/** Smaller shares of a module, and of idling, are no findings. */
const NOTABLE = 0.05, IDLE_NOTABLE = 0.02;

/** @param {Profile} profile */
function headerShow({ info, about }) {
	const duration = info.duration_ns === null ? '' : ` in ${durationText(info.duration_ns)}`;
	const lost = info.complete && info.lost === 0 ? ', none lost' : '';

	document.title = `${shortened(info.command ?? about.target, 80)} – sep`;
	byId('title').textContent = `Profile of ${about.target}`;
	byId('subtitle').textContent = `${counted(info.samples, 'sample')}${duration}${lost}, taken through ${about.method}.` +
		(about.stacks ? ` Stacks: ${about.stacks}.` : '');
	byId('machine').textContent = [info.host, info.cpu_model, info.cpu_list && `CPUs ${info.cpu_list}`,
		info.kernel && `Linux ${info.kernel}`, info.started?.replace('T', ' ').replace('Z', ' UTC')].filter(Boolean).join('  ·  ');
	byId('footer').textContent = `${info.sep_version ? `Recorded by sep ${info.sep_version}. ` : ''}` +
		`Time is kept in slices of ${durationText(about.sliceNs)}, and a range is always whole slices, so its figures are exact. ` +
		'A page made with --time has finer ones.';
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
 * @param {number} weight
 */
function weightAdd(sums, key, weight) {
	sums.set(key, (sums.get(key) ?? 0) + weight);
}

/**
 * @template Key
 * @param {Map<Key, number>} sums
 */
function heaviestFirst(sums) {
	return [...sums].sort((a, b) => b[1] - a[1]);
}

/**
 * The whole weight of an event, by a property of the threads.
 * @template Key
 * @param {Profile} profile
 * @param {number} event
 * @param {(thread: Thread) => Key} keyOf
 */
function threadsWeigh({ runs, cells }, event, keyOf) {
	/** @type {Map<Key, number>} */
	const sums = new Map();

	for (let at = 0, weight = 0; at < runs.length; at++) {
		const run = runs[at], next = runs[at + 1];

		if (run.event !== event)
			continue;
		for (let i = run.first; i < run.end; i++)
			weight += cells.weight[i];
		if (next?.thread !== run.thread || next.event !== event) {
			weightAdd(sums, keyOf(run.thread), weight);
			weight = 0;
		}
	}
	return sums;
}

/** @param {string} text */
function strong(text) {
	return element('b', '', text);
}

/**
 * @param {Store} store
 * @param {number} func
 * @param {PageEvent} event
 */
function functionLink(store, func, event) {
	const made = link(shortened(store.profile.functions[func].name, 80), () => {
		store.set({ focus: func, filters: { ...NO_FILTERS, event } });
		byId('focus').scrollIntoView({ block: 'nearest' });
	});

	made.className = 'code';
	return made;
}

/**
 * Each function's own weight, without the idle task's.
 * @param {Tally} tally that has no filter
 */
function busyWeights({ profile: { runs, cells }, tree, filters, functionSelf }) {
	const weights = functionSelf.weight.slice();

	for (const run of runs)
		for (let i = run.first; !run.thread.process.pid && run.event === filters.event.index && i < run.end; i++)
			weights[tree.func[tree.nodeOf[cells.node[i]]]] -= cells.weight[i];
	return weights;
}

/**
 * @param {Store} store
 * @returns {Content[][]}
 */
function codeFindings(store) {
	const { tally } = store, { functions } = tally.tree, weight = busyWeights(tally), { event } = tally.filters;
	/** @type {Map<Module, number>} */
	const modules = new Map();
	/** @type {number[]} */
	let hottest = [];

	functions.forEach(({ module, kind }, func) => {
		if (!module || !weight[func])
			return;
		weightAdd(modules, module, weight[func]);
		if (kind <= KIND.inlined && (hottest.length < 3 || weight[func] > weight[hottest[2]]))
			hottest = [...hottest, func].sort((a, b) => weight[b] - weight[a]).slice(0, 3);
	});
	if (!hottest.length)
		return [];
	const [first, ...others] = hottest, ranked = heaviestFirst(modules);
	const kernel = ranked.reduce((sum, [module, part]) => sum + (module.isKernel ? part : 0), 0);
	const parts = ranked.filter(([module, part]) => !module.isKernel && part >= NOTABLE * tally.weight).slice(0, 3)
		.map(([module, part]) => ({ name: module.name, part }));
	const findings = [[functionLink(store, first, event), ' is the hottest function, with ', strong(tally.share(weight[first])), ` of ${event.name}`,
		...others.flatMap((func, i) => [i ? ' and ' : '. Then come ', functionLink(store, func, event), ` (${tally.share(weight[func])})`]), '.']];

	if (kernel >= NOTABLE * tally.weight)
		parts.push({ name: 'the kernel', part: kernel });
	parts.sort((a, b) => b.part - a.part);
	if (ranked.length > 1 && parts.length)
		findings.push(['By module, ', ...parts.flatMap(({ name, part }, i) => [!i ? '' : i + 1 < parts.length ? ', ' : ' and ',
			strong(tally.share(part)), `${i ? '' : ' is'} in ${name}`]), '.']);
	return findings;
}

/**
 * @param {Store} store
 * @returns {Content[][]}
 */
function processFindings(store) {
	const { profile, tally } = store, { event } = tally.filters;
	const sums = threadsWeigh(profile, event.index, ({ process }) => process.pid ? process.name : null);
	const idle = sums.get(null) ?? 0;
	/** @type {Content[]} */
	const words = [];

	sums.delete(null);
	if (sums.size > 1) {
		const [[name, weight]] = heaviestFirst(sums);

		words.push(link(name ?? '', () => store.filter({ process: name })), ` is the busiest of ${countText(sums.size)} programs, with `,
			strong(tally.share(weight)), '. ');
	}
	if (idle && idle >= IDLE_NOTABLE * tally.weight)
		words.push(strong(tally.share(idle)), ` of ${event.name} is idle, and left out above.`);
	return words.length ? [words] : [];
}

/**
 * @param {Profile} profile
 * @returns {Content[][]}
 */
function bandwidthFindings({ info, about }) {
	if (typeof info.total_mb_s !== 'number' || typeof info.peak_mb_s !== 'number')
		return [];
	const words = ['Memory traffic averaged ', strong(rateText(info.total_mb_s)), ' and peaked at ', strong(rateText(info.peak_mb_s)), '.'];

	if (about.streamer)
		words.push(` In the ${durationText(about.highNs)} above ${rateText(about.highMbS)}, `, element('code', '', shortened(about.streamer, 80)),
			' had ', strong(about.streamerHigh), ` of the work, against ${about.streamerLow} at other times.`);
	return [words];
}

/**
 * Every wait is in the scheduler, so this is the nearest caller in a program, or else in the C library.
 * @param {CallTree} tree
 * @param {number} leaf
 */
function waiterFind({ functions, func, parent }, leaf) {
	let inLibrary = 0;

	for (let node = leaf; node; node = parent[node]) {
		const { module } = functions[func[node]];

		if (!module || module.isKernel)
			continue;
		if (!/(^|\/)(libc[.-]|libpthread[.-]|lib(std)?c\+\+\.|ld-musl-)/.test(module.name))
			return func[node];
		inLibrary ||= node;
	}
	return func[inLibrary || leaf];
}

/**
 * @param {Store} store
 * @param {PageEvent} event
 * @returns {Content[][]}
 */
function waitFindings(store, event) {
	const { tree } = store.tally, tally = new Tally(store.profile, tree, { ...NO_FILTERS, event });
	/** @type {Map<number, number>} */
	const places = new Map();

	if (!tally.weight)
		return [];
	tally.self.weight.forEach((weight, leaf) => weight && weightAdd(places, waiterFind(tree, leaf), weight));
	const [[func, weight]] = heaviestFirst(places), choose = () => store.filter({ event });

	if (event.index === RUNNABLE)
		return [['Threads that could run ', link('waited for a CPU', choose), ' for ', strong(durationText(tally.weight)), ' in all.']];
	return [['Threads were ', link(event.name, choose), ' for ', strong(durationText(tally.weight)), ` in all, ${tally.share(weight)} of it under `,
		functionLink(store, func, event), '.']];
}

/** @param {Store} store */
function findingsShow(store) {
	const { profile } = store;
	const findings = [
		...store.state.filters.event.isWait ? [] : [...codeFindings(store), ...processFindings(store)],
		...bandwidthFindings(profile),
		...profile.events.filter(event => event.isWait).flatMap(event => waitFindings(store, event)),
	];

	if (!findings.length)
		findings.push(['There are no samples to draw any from.']);
	byId('findings').append(...findings.map(words => element('li', '', ...words)));
}

/** @typedef {{isGrave: boolean, message: string, remedy: ?string}} Caveat */

/**
 * What the page lacks of the trace.
 * @param {Profile} profile
 * @returns {Caveat[]}
 */
function pageCaveats({ about, events, info }) {
	const pools = [about.poolsFunctions && 'functions', about.poolsLines && 'lines', ...about.poolsTasks ? ['threads', 'processes'] : []].filter(Boolean);
	const only = about.event !== null && about.event < BLOCKED && info.events.length > 1 && `--event ${events[0].name}`;
	const filters = [about.filters, only].filter(Boolean).join(' ');
	const kept = events.reduce((sum, event) => sum + (event.isWait ? 0 : event.samples), 0);
	const remedy = 'sep report has them all, and so may a page made with a filter such as --time or --process.';
	const rare = `with fewer than ${countText(about.least)} samples`;
	const caveats = [];

	if (filters)
		caveats.push({ message: `Filtered by ${filters}: ${countText(kept)} of ${counted(info.samples, 'sample')} (${shareText(kept, info.samples)}). Shares are of these.`, remedy: null });
	if (pools.length)
		caveats.push({ message: `To keep the page small, ${pools.join(', ').replace(/, (?=\w+$)/, ' and ')} ${rare} share rows named [rare …]. No sample is left out.`, remedy });
	if (about.poolsStacks)
		caveats.push({ message: `To keep the page small, call paths ${rare} have [pruned] in place of their inner callers, so the flame graph's ` +
			'frames beside it may be too narrow. A figure in a table is exact unless it has a ≥.', remedy });
	return caveats.map(caveat => ({ isGrave: false, ...caveat }));
}

/** @param {Caveat} caveat */
function caveatElement({ isGrave, message, remedy }) {
	const words = isGrave ? [strong('Warning: '), message] : [message];

	if (!remedy)
		return element('p', isGrave ? 'warning' : '', ...words);
	if (isGrave)
		return element('p', 'warning', ...words, ' ', element('span', 'faint', remedy));
	return element('details', '', element('summary', '', ...words), element('p', 'faint', remedy));
}

/** @param {Profile} profile */
function trustShow(profile) {
	const ofTrace = profile.info.warnings.map(({ kind, message, remedy }) => ({ isGrave: !MILD.includes(kind), message, remedy }));
	const first = [...ofTrace.filter(caveat => caveat.isGrave), ...pageCaveats(profile)];
	const all = [...first, ...ofTrace.filter(caveat => !caveat.isGrave)].map(caveatElement);
	const rest = all.length > NOTES_SHOWN + 1 ? all.splice(Math.max(NOTES_SHOWN, first.length)) : [];

	byId('trust').append(...all);
	if (rest.length)
		byId('trust').append(element('details', '', element('summary', '', counted(rest.length, 'more note')), ...rest));
	if (!all.length)
		byId('trust').append(element('p', '', `Nothing that sep knows of: the trace is whole${profile.info.lost === 0 ? ', and no sample was lost' : ''}.`));
}
