"""Turn counts into intervals, retry odds and gates. Nothing here reads or writes files.

Modules write `import scipy`, which loads each subpackage at its first use. Every command imports this
package, and `scipy.stats` or `scipy.signal` would add more than half a second to its start.
"""
