// SPDX-License-Identifier: MIT
// Usage: node export-speedscope.js PACKAGE FILE
// Has speedscope's own importer read FILE, and prints as JSON what it then holds.
'use strict';
const fs = require('fs');
const path = require('path');
const vm = require('vm');

// The package is one script for a browser. It runs here up to where it would draw its page.
function importerLoad(folder) {
	const release = path.join(folder, 'dist/release');
	const name = fs.readdirSync(release).find((file) => /^speedscope-.*\.js$/.test(file));
	const script = fs.readFileSync(path.join(release, name), 'utf8');
	const importer = /\(await ([\w$]+)\)\.importProfilesFromArrayBuffer/.exec(script)[1];
	const start = script.lastIndexOf('console.log(`speedscope v');
	const anything = new Proxy(function () {}, {
		get: (target, key) => (key === Symbol.toPrimitive ? () => '' : anything),
		apply: () => anything,
	});

	Object.assign(globalThis, { window: anything, document: anything, self: globalThis });
	globalThis.navigator ??= anything;
	globalThis.matchMedia = anything;
	console.log = () => {};
	return vm.runInThisContext(`${script.slice(0, start)}return ${importer}})()`);
}

function profileDescribe(profile) {
	const frames = [];
	const opened = [];

	profile.forEachFrame((frame) =>
		frames.push({
			name: frame.name,
			file: frame.file,
			self: frame.getSelfWeight(),
			total: frame.getTotalWeight(),
		}),
	);
	profile.forEachCall(
		(node, at) => opened.length < 100 && opened.push(`${node.frame.name}@${at}`),
		() => {},
	);
	return {
		name: profile.getName(),
		unit: profile.getWeightUnit(),
		total: profile.getTotalWeight(),
		frames,
		opened,
	};
}

async function main(folder, file) {
	const importer = await importerLoad(folder);
	const bytes = new Uint8Array(fs.readFileSync(file));
	const group = await importer.importProfilesFromArrayBuffer(path.basename(file), bytes.buffer);

	process.stdout.write(JSON.stringify(group.profiles.map(profileDescribe)));
}

main(...process.argv.slice(2)).catch((error) => {
	console.error(String(error));
	process.exitCode = 1;
});
