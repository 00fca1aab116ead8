// SPDX-License-Identifier: MIT
// The little of Node that these tests use, so that checking their types needs no package.

declare module 'node:assert/strict' {
	export function equal(actual: unknown, expected: unknown, message?: string): void;
	export function deepEqual(actual: unknown, expected: unknown, message?: string): void;
	export function notEqual(actual: unknown, expected: unknown, message?: string): void;
	export function match(actual: string, expected: RegExp): void;
	export function ok(value: unknown, message?: string): asserts value;
}

declare module 'node:child_process' {
	interface Pipe {
		write(text: string): void;
		setEncoding(encoding: string): Pipe;
		on(event: 'data', listener: (text: string) => void): void;
	}
	export function spawn(command: string, words: string[], options: { stdio: string[] }):
		{ stdio: Pipe[], on(event: 'exit', listener: () => void): void };
	export function execFileSync(command: string, words: string[],
		options: { input?: string, encoding: 'latin1' | 'utf8', maxBuffer: number, stdio: 'pipe' }): string;
}

declare module 'node:fs' {
	export function mkdtempSync(prefix: string): string;
	export function readFileSync(path: string, encoding: 'latin1'): string;
	export function rmSync(path: string, options: { recursive: boolean, force: boolean, maxRetries: number }): void;
	export function statSync(path: string): { size: number };
	export function writeFileSync(path: string, text: string, encoding: 'latin1' | 'base64'): void;
}

declare module 'node:os' {
	export function tmpdir(): string;
}

declare module 'node:process' {
	const process: { argv: string[], env: Record<string, string>, exitCode: number, getuid(): number };
	export default process;
}

declare module 'node:url' {
	export function pathToFileURL(path: string): URL;
}
