var n$1;
var t$2;
var r$2;
var i$2;
var f$3;
var u$2;
var o$3;
var e$2;
var l$2;
var c$2;
var a$3;
var h$2 = Symbol.for("pv");
var p$2 = {};
var y$3 = [];
var v$2 = /^m(i|n|o|s|text|space)$/;
var w$2 = Array.isArray;
var d$2 = y$3.slice;
var _$4 = Object.assign;
function g$3(n) {
	n && n.parentNode && n.remove();
}
function k$2(n, t, r) {
	var i, f, u, o = {}, e = arguments.length;
	for (u in t) "key" == u ? i = t[u] : "ref" == u && "function" != typeof n ? f = t[u] : o[u] = t[u];
	return e > 2 && (o.children = e > 3 ? d$2.call(arguments, 2) : r), m$3(n, o, i, f, null);
}
function m$3(r, i, f, u, o) {
	var e = {
		type: r,
		props: i,
		key: f,
		ref: u,
		__k: null,
		__: null,
		__b: 0,
		__e: null,
		__c: null,
		constructor: h$2,
		__v: o || ++t$2,
		__i: -1,
		__u: 0
	};
	return !o && n$1.vnode && n$1.vnode(e), e;
}
function $(n) {
	return n.children;
}
function x$2(n, t) {
	this.props = n, this.context = t, this.__g = 0;
}
function S$3(n, t) {
	if (null != t) {
		for (var r; t < n.__k.length; t++) if ((r = n.__k[t]) && r.__e) return r.__e;
		if ("function" != typeof n.type || n.props.__P) return null;
	}
	return n.__ && S$3(n.__, n.__i + 1);
}
function C$2(t) {
	(8 & t.__g || (t.__g |= 8, i$2.push(t), u$2++)) && f$3 == n$1.debounceRendering || ((f$3 = n$1.debounceRendering) || queueMicrotask)(j$4);
}
function j$4() {
	try {
		for (var t, r, e, l, c, a, s, p = 1; i$2.length;) if (n$1.__k && n$1.__k(), i$2.length > p && i$2.sort(o$3), t = i$2.shift(), p = i$2.length, t && 8 & t.__g && (c = t.__P) && (l = (r = t.__v).__e, a = [], s = [], (e = _$4({ constructor: h$2 }, r)).__v = r.__v + 1, n$1.vnode && n$1.vnode(e), N(c, e, r, t.__n, c.namespaceURI, 32 & r.__u ? [l] : null, a, l || S$3(r), 32 & r.__u, s), e.__v = r.__v, e.__.__k[e.__i] = e, B$2(a, e, s), r.__ = r.__e = null, e.__e != l)) for (; (e = e.__) && e.__c && !e.props.__P;) e.__e = null, e.__k.some(function(n) {
			return n && (e.__e = n.__e);
		});
	} finally {
		(u$2 = i$2.length) && (f$3 || queueMicrotask)(j$4);
	}
}
function L$1(n, t, r, i, f, u, o, e, l, c, a) {
	var s, h, v, d, _, g, k, b = i.__k || y$3;
	for (w$2(t) || (t = [t]), l = H$1(r, t, b, l, g = t.length), s = 0; s < g; s++) null != (v = r.__k[s]) && (h = ~v.__i && b[v.__i] || p$2, v.__i = s, k = N(n, v, h, f, u, o, e, l, c, a), d = v.__e, (h.ref != v.ref || 8 & h.__u) && (h.ref && E$1(h.ref, null, v, h), v.ref && a.push(v.ref, v.__c || d, v)), _ = _ || d, !(4 & v.__u) || v.__v && l && l == h.__e && "function" == typeof v.type ? "function" == typeof v.type && void 0 !== k ? l = k : d && (l = d.nextSibling) : l = I$1(v, l, n, !h.__v), h.__ && (h.__ = h.__e = null), v.__u &= -21);
	return r.__e = _, l;
}
function H$1(n, t, r, i, f) {
	var u, o, e, l, c, a, s, p, y, v = r.length, d = v, _ = 0, g = 0, k = n.__k = Array(f);
	for (u = 0; u < f; u++) null != (o = t[u]) && "boolean" != typeof o && "function" != typeof o ? ("object" != typeof o || o.constructor === String ? o = k[u] = m$3(null, o) : w$2(o) ? o = k[u] = m$3($, { children: o }) : o.constructor === h$2 && o.__b ? o = k[u] = m$3(o.type, o.props, o.key, o.ref, o.__v) : k[u] = o, l = u + _, o.__ = n, o.__b = n.__b + 1, e = null, ~(c = o.__i = A$2(o, r, l, d)) && (d--, (e = r[c]) && (e.__u |= 2)), e && e.__v ? (o.__u |= 16, c == l - 1 ? _-- : c == l + 1 ? _++ : c != l && (c > l ? _-- : _++, g = 1)) : (~c || (f > v ? _-- : f < v && _++), "function" != typeof o.type && (o.__u |= 4))) : k[u] = null;
	if (g) {
		for (a = [], s = [], u = 0; u < f; u++) if ((o = k[u]) && 16 & o.__u) {
			for (_ = 0, p = a.length; _ < p;) a[y = _ + p >> 1] < o.__i ? _ = y + 1 : p = y;
			a[_] = o.__i, s[u] = _ + 1;
		}
		for (_ = a.length; u--;) s[u] && (s[u] == _ ? _-- : k[u].__u |= 4);
	}
	if (d) for (u = 0; u < v; u++) !(e = r[u]) || 2 & e.__u || (e.__e == i && (i = S$3(e)), F$2(e, e));
	return i;
}
function I$1(n, t, r, i) {
	var f, u, o, e, l;
	if ("function" == typeof n.type) {
		if (n.props.__P) return t;
		if (f = n.__k) for (u = 0; u < f.length; u++) (o = f[u]) && (o.__ = n, t = I$1(o, t, r, !1));
		return t;
	}
	for (t && !t.parentNode && (t = S$3(n)) && !t.parentNode && (t = null), e = n.__e, l = t; l && 8 == l.nodeType;) l = l.nextSibling;
	for (e != l && (!i && r.moveBefore && e.parentNode ? r.moveBefore(e, t) : r.insertBefore(e, t || null)), t = e; (t = t && t.nextSibling) && 8 == t.nodeType && !t.data.startsWith("$s"););
	return t;
}
function A$2(n, t, r, i) {
	var f, u = n.key, o = n.type, e = t[r], l = e && !(2 & e.__u);
	if (null === e && null == u || l && u == e.key && o == e.type) return r;
	if (i > (l ? 1 : 0)) {
		for (f = r - 1; f >= 0; f--) if ((e = t[f]) && !(2 & e.__u) && u == e.key && o == e.type) return f;
		for (f = r + 1; f < t.length; f++) if ((e = t[f]) && !(2 & e.__u) && u == e.key && o == e.type) return f;
	}
	return -1;
}
function O$3(n, t, r) {
	r ??= "", "-" == t[0] ? n.setProperty(t, r) : n[t] = r;
}
function P$2(n, t, r, i, f) {
	var u, o;
	if ("style" == t) if ("string" == typeof r) n.style.cssText = r;
	else {
		if ("string" == typeof i && (n.style.cssText = i = ""), i) for (t in i) r && t in r || O$3(n.style, t);
		if (r) for (t in r) i && r[t] === i[t] || O$3(n.style, t, r[t]);
	}
	else if ("o" == t[0] && "n" == t[1]) "function" != typeof r && (r = null), (n.__e || (n.__e = {}))[t] = r, r && "function" == typeof i || (o = a$3[t] || (a$3[t] = T(t)), (n.__a || (n.__a = {}))[t] = c$2, u = t != (t = t.replace(l$2, "$1")), (t = t.slice(2))[0] < "a" && (t = t.toLowerCase()), r ? n.addEventListener(t, o, u) : n.removeEventListener(t, o, u));
	else {
		if ("http://www.w3.org/2000/svg" == f) t = t.replace(/xlink(H|:h)/, "h").replace(/sName$/, "s");
		else if ("width" != t && "height" != t && "href" != t && "list" != t && "form" != t && "tabIndex" != t && "download" != t && "rowSpan" != t && "colSpan" != t && "role" != t && "popover" != t && t in n) try {
			n[t] = null == r ? "" : r;
			return;
		} catch (n) {}
		if ("function" == typeof r) return;
		null == r || !1 === r && "-" != t[4] ? n.removeAttribute(t) : n.setAttribute(t, "popover" == t && 1 == r ? "" : r);
	}
}
function T(t) {
	return function(r) {
		var i = this.__e;
		if (i) {
			if (i = i[t], null == r[e$2]) r[e$2] = c$2++;
			else if (r[e$2] < this.__a[t]) return;
			return i(n$1.event ? n$1.event(r) : r);
		}
	};
}
function N(t, r, i, f, u, o, e, l, c, a) {
	var s, p, v, w, d, k, b, m, M, C, j, H, I, q, A, O, P, T, N = r.type;
	if (r.constructor !== h$2) return null;
	128 & i.__u && (c = 32 & i.__u, s = i.__c.__z) && (r.__u |= c, p = o = [], 8 == s.nodeType ? l = V$1(s, o) : o.push(s), l = o[0] || l), (s = n$1.__b) && s(r);
	n: if ("function" == typeof N) {
		v = e.length;
		try {
			if (m = r.props, M = (s = N.prototype) && s.render, C = (s = N.contextType) && f[s.__c], j = s ? C ? C.props.value : s.__ : f, (w = i.__c) ? (r.__c = w, 2 & w.__g && (w.__g |= 1)) : (M ? r.__c = w = new N(m, j) : (r.__c = w = new x$2(m, j), w.constructor = N, w.render = G), C && C.sub(w), w.state || (w.state = {}), w.__n = f, w.__g |= 8, w.__h = [], w.__k = []), M && (w.__s || (w.__s = w.state), N.getDerivedStateFromProps && (w.__s == w.state && (w.__s = _$4({}, w.__s)), _$4(w.__s, N.getDerivedStateFromProps(m, w.__s)))), d = w.props, k = w.state, w.__v = r, i.__c) {
				if (m !== d && M && !N.getDerivedStateFromProps && w.componentWillReceiveProps && w.componentWillReceiveProps(m, j), r.__v == i.__v && !(8 & w.__g) || !(4 & w.__g) && w.shouldComponentUpdate && !1 === w.shouldComponentUpdate(m, w.__s, j)) {
					r.__v != i.__v && (w.props = m, w.state = w.__s, w.__g &= -9), r.__e = i.__e, r.__k = i.__k, r.__k.some(function(n) {
						n && (n.__ = r);
					}), y$3.push.apply(w.__h, w.__k), w.__k = [], w.__h.length && e.push(w), l = S$3(i);
					break n;
				}
				w.componentWillUpdate && w.componentWillUpdate(m, w.__s, j), M && w.componentDidUpdate && w.__h.push(function() {
					w.componentDidUpdate(d, k, b);
				});
			} else M && !N.getDerivedStateFromProps && w.componentWillMount && w.componentWillMount(), M && w.componentDidMount && w.__h.push(w.componentDidMount);
			w.context = j, w.props = m, w.__P = t, w.__g &= -5, H = n$1.__r, I = M ? 1 : 25;
			do
				w.__g &= -9, H && H(r), s = w.render(w.props, w.state = w.__s, w.context);
			while (8 & w.__g && --I);
			M && (y$3.push.apply(w.__h, w.__k), w.__k = []), w.state = w.__s, w.getChildContext && (f = _$4({}, f, w.getChildContext())), M && i.__c && w.getSnapshotBeforeUpdate && (b = w.getSnapshotBeforeUpdate(d, k)), q = s && s.type === $ && null == s.key ? s.props.children : s, m.__P && (s = l, u = (t = m.__P).namespaceURI, c = o = null, i.props && i.props.__P != t && (i.__k.some(function(n) {
				n && F$2(n, n);
			}), i.__k = null), l = i.__k && S$3(i, 0)), l = L$1(t, q, r, i, f, u, o, e, l, c, a), m.__P && (r.__e = null, l = s), r.__u &= -161, p && p.some(g$3), w.__h.length && e.push(w), 1 & w.__g && (w.__g &= -4);
		} catch (t) {
			if (e.length = v, r.__v = null, c || o) if (t && t.then) {
				if (r.__u |= 128 | c, o) {
					for (~(P = o.indexOf(l || void 0)) || (P = o.length); (T = o[P - 1]) && 8 == T.nodeType;) P--;
					for (; P < o.length; P++) if (T = o[P]) if (o[P] = null, A) {
						if (T == O) break;
					} else {
						if (8 != T.nodeType) break;
						T.data.startsWith("$s") && (O = V$1(A = T));
					}
				}
				if (!A) {
					for (; l && 8 == l.nodeType && l.nextSibling;) l = l.nextSibling;
					A = l;
				}
				(s = V$1(A = r.__c.__z || (r.__c.__z = A))) ? (r.__e = A, l = s) : r.__e = l, l = l && l.nextSibling;
			} else o && o.some(g$3);
			else r.__e = i.__e;
			r.__k || (r.__k = i.__k || []), r.__k.some(function(n) {
				n && (n.__ = r);
			}), t && t.then || z$1(r), (s = i.__c) && s.__v != r && ((r.__c = s).__v = r), n$1.__e(t, r, i);
		}
	} else l = r.__e = D$1(i.__e, r, i, f, u, o, e, c, a, t);
	return (s = n$1.diffed) && s(r), l;
}
function V$1(n, t) {
	if (n && 8 == n.nodeType && n.data.startsWith("$s")) for (var r = 1; n = n.nextSibling;) {
		if (8 == n.nodeType) {
			if (n.data.startsWith("$s")) r++;
			else if (n.data.startsWith("/$s") && !--r) return n;
		}
		t && t.push(n);
	}
}
function z$1(n) {
	n && (n.__c && (n.__c.__g |= 4), n.__k && n.__k.some(z$1));
}
function B$2(t, r, i) {
	for (var f = 0; f < i.length;) E$1(i[f++], i[f++], i[f++]);
	n$1.__c && n$1.__c(r, t), t.some(function(r) {
		try {
			t = r.__h, r.__h = [], t.some(function(n) {
				n.call(r);
			});
		} catch (t) {
			n$1.__e(t, r.__v);
		}
	});
}
function D$1(t, r, i, f, u, o, e, l, c, a) {
	var s, h, y, w, _, k, b, m, M = i.props || p$2, $ = r.props, x = r.type;
	if ("svg" == x ? u = "http://www.w3.org/2000/svg" : "math" == x ? u = "http://www.w3.org/1998/Math/MathML" : u || (u = "http://www.w3.org/1999/xhtml"), o) {
		for (s = 0; s < o.length; s++) if ((_ = o[s]) && (x ? _.localName == x : 3 == _.nodeType)) {
			t = _, o[s] = null;
			break;
		}
	}
	if (!t) {
		if (m = a.ownerDocument || document, !x) return m.createTextNode($);
		t = m.createElementNS(u, x, $.is ? $ : a), l && (n$1.__m && n$1.__m(r, o), l = !1), o = null;
	}
	if (x) {
		if (a = "template" == x && t.content || t, o = "textarea" == x && null != $.defaultValue ? null : o && d$2.call(a.childNodes), !l && o) for (M = {}, s = 0; s < t.attributes.length; s++) M[(_ = t.attributes[s]).name] = _.value;
		for (s in M) _ = M[s], "dangerouslySetInnerHTML" == s ? y = _ : "children" == s || s in $ || "value" == s && "defaultValue" in $ || "checked" == s && "defaultChecked" in $ || P$2(t, s, null, _, u);
		for (s in $) _ = $[s], "children" == s ? w = _ : "dangerouslySetInnerHTML" == s ? h = _ : "value" == s ? k = _ : "checked" == s ? b = _ : l && "function" != typeof _ || M[s] === _ || P$2(t, s, _, M[s], u);
		h ? (l || y && (h.__html == y.__html || h.__html == t.innerHTML) || (t.innerHTML = h.__html), r.__k = []) : (y && (t.textContent = ""), ("foreignObject" == x || "http://www.w3.org/1998/Math/MathML" == u && v$2.test(x)) && (u = "http://www.w3.org/1999/xhtml"), L$1(a, w, r, i, f, u, o, e, o ? o[0] : i.__k && S$3(i, 0), l, c), o && o.some(g$3)), l && "textarea" != x || (s = "value", "progress" == x && null == k ? t.removeAttribute(s) : null == k || k === t[s] && ("progress" != x || k) || P$2(t, s, k, M[s], u), s = "checked", null != b && b != t[s] && P$2(t, s, b, M[s], u));
	} else M === $ || l && t.data == $ || (t.data = $);
	return t;
}
function E$1(t, r, i, f) {
	try {
		"function" == typeof t ? r ? r.__x = t(r) || 1 : f && (f = f.__c || f.__e) && (r = f.__x) && (f.__x = null, "function" == typeof r ? r() : t(null)) : t.current = r;
	} catch (t) {
		n$1.__e(t, i);
	}
}
function F$2(t, r, i) {
	var f, u, o, e;
	if (n$1.unmount && n$1.unmount(t), !(f = t.ref) || f.current && f.current != t.__e || E$1(f, null, r, t), f = t.__c) {
		if (f.componentWillUnmount) try {
			f.componentWillUnmount();
		} catch (t) {
			n$1.__e(t, r);
		}
		f.__P = f.__n = null;
	}
	if (f = t.__k) for (e = 0; e < f.length; e++) f[e] && F$2(f[e], r, "function" != typeof t.type || i && !t.props.__P);
	i || ((f = t.__c) && (f = f.__z) && (u = V$1(f, o = [])) && (f == t.__e && o.some(g$3), g$3(u), g$3(f)), g$3(t.__e)), t.__e = t.__c = t.__ = null;
}
function G(n, t, r) {
	return this.constructor(n, r);
}
function J$1(t, r) {
	var i, f, u, o;
	n$1.__ && n$1.__(t, r), 9 == r.nodeType && (r = r.documentElement), f = (i = t && 32 & t.__u) ? null : r.__k, r.__k = m$3($, { children: [t] }), u = [], o = [], N(r, r.__k, f || p$2, p$2, r.namespaceURI, f ? null : r.firstChild ? d$2.call(r.childNodes) : null, u, f ? f.__e : r.firstChild, i, o), B$2(u, r.__k, o), r.__k.props.children = null;
}
n$1 = { __e: function(n, t, r, i) {
	for (var f, o, e; t = t.__;) if ((f = t.__c) && (t = f.__v) && !(1 & f.__g)) {
		f.__g |= 4;
		try {
			if ((e = (o = f.constructor) && o.getDerivedStateFromError) && f.setState(o.getDerivedStateFromError(n)), f.componentDidCatch && (f.componentDidCatch(n, i || {}), e = 1), e && 8 & f.__g) return void (f.__g |= 2);
		} catch (t) {
			n = t;
		}
	}
	throw u$2 = 0, n;
} }, t$2 = 0, r$2 = function(n) {
	return null != n && n.constructor === h$2;
}, x$2.prototype.setState = function(n, t) {
	var r = this.__s;
	r && r != this.state || (r = this.__s = _$4({}, this.state)), "function" == typeof n && (n = n(_$4({}, r), this.props)), n && (_$4(r, n), this.__v && (t && this.__k.push(t), C$2(this)));
}, x$2.prototype.forceUpdate = function(n) {
	this.__v && (this.__g |= 4, n && this.__h.push(n), C$2(this));
}, x$2.prototype.render = $, i$2 = [], u$2 = 0, o$3 = function(n, t) {
	return n.__v.__b - t.__v.__b;
}, e$2 = Symbol(), l$2 = /(PointerCapture)$|Capture$/i, c$2 = 0, a$3 = {};
var Archive = [
	["rect", {
		width: "20",
		height: "5",
		x: "2",
		y: "3",
		rx: "1"
	}],
	["path", { d: "M4 8v11a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2V8" }],
	["path", { d: "M10 12h4" }]
];
var ArrowDown = [["path", { d: "M12 5v14" }], ["path", { d: "m19 12-7 7-7-7" }]];
var ArrowUp = [["path", { d: "m5 12 7-7 7 7" }], ["path", { d: "M12 19V5" }]];
var Ban = [["circle", {
	cx: "12",
	cy: "12",
	r: "10"
}], ["path", { d: "M4.929 4.929 19.07 19.071" }]];
var Bell = [["path", { d: "M10.268 21a2 2 0 0 0 3.464 0" }], ["path", { d: "M3.262 15.326A1 1 0 0 0 4 17h16a1 1 0 0 0 .74-1.673C19.41 13.956 18 12.499 18 8A6 6 0 0 0 6 8c0 4.499-1.411 5.956-2.738 7.326" }]];
var BookOpen = [["path", { d: "M12 5v16" }], ["path", { d: "M20.001 19A2 2 0 0 0 22 17V5a2 2 0 0 0-1.999-2L16 3.002A5 5 0 0 0 12 5a5 5 0 0 0-4-2H4a2 2 0 0 0-2 2v12a2 2 0 0 0 1.999 2H8a5 5 0 0 1 4 2 5 5 0 0 1 4-2z" }]];
var Bot = [
	["path", { d: "M12 8V4H8" }],
	["rect", {
		width: "16",
		height: "12",
		x: "4",
		y: "8",
		rx: "2"
	}],
	["path", { d: "M2 14h2" }],
	["path", { d: "M20 14h2" }],
	["path", { d: "M15 13v2" }],
	["path", { d: "M9 13v2" }]
];
var Brain = [
	["path", { d: "M12 18V5" }],
	["path", { d: "M15 13a4.17 4.17 0 0 1-3-4 4.17 4.17 0 0 1-3 4" }],
	["path", { d: "M17.707 6.294A3 3 0 1 0 12 5a3 3 0 1 0-5.707 1.294" }],
	["path", { d: "M17.996 5.125a4 4 0 0 1 2.526 5.77" }],
	["path", { d: "M18 18a4 4 0 0 0 2-7.465" }],
	["path", { d: "M19.967 17.482a4 4 0 1 1-7.967.517 4 4 0 1 1-7.967-.517" }],
	["path", { d: "M6 18a4 4 0 0 1-2-7.465" }],
	["path", { d: "M6.004 5.125a4 4 0 0 0-2.526 5.77" }]
];
var CheckCheck = [["path", { d: "M18 6 7 17l-5-5" }], ["path", { d: "m22 10-7.5 7.5L13 16" }]];
var Check = [["path", { d: "M20 6 9 17l-5-5" }]];
var ChevronLeft = [["path", { d: "m15 18-6-6 6-6" }]];
var ChevronRight = [["path", { d: "m9 18 6-6-6-6" }]];
var CircleCheck = [["circle", {
	cx: "12",
	cy: "12",
	r: "10"
}], ["path", { d: "m16 9-5.5 5.5L8 12" }]];
var CircleDot = [["circle", {
	cx: "12",
	cy: "12",
	r: "1"
}], ["circle", {
	cx: "12",
	cy: "12",
	r: "10"
}]];
var CircleExclamationPoint = [
	["circle", {
		cx: "12",
		cy: "12",
		r: "10"
	}],
	["line", {
		x1: "12",
		x2: "12",
		y1: "8",
		y2: "12"
	}],
	["line", {
		x1: "12",
		x2: "12.01",
		y1: "16",
		y2: "16"
	}]
];
var CircleQuestionMark = [
	["circle", {
		cx: "12",
		cy: "12",
		r: "10"
	}],
	["path", { d: "M9 9.5a3 2.5 0 0 1 6 0c0 2-2 2-3 3.5" }],
	["path", { d: "M12 17h.01" }]
];
var Circle = [["circle", {
	cx: "12",
	cy: "12",
	r: "10"
}]];
var ClockExclamationPoint = [
	["path", { d: "M12 6v6l4 2" }],
	["path", { d: "M20 12v5" }],
	["path", { d: "M20 21h.01" }],
	["path", { d: "M21.25 8.2A10 10 0 1 0 16 21.16" }]
];
var Compass = [["circle", {
	cx: "12",
	cy: "12",
	r: "10"
}], ["path", { d: "m16.24 7.76-1.804 5.411a2 2 0 0 1-1.265 1.265L7.76 16.24l1.804-5.411a2 2 0 0 1 1.265-1.265z" }]];
var Copy = [["rect", {
	width: "14",
	height: "14",
	x: "8",
	y: "8",
	rx: "2",
	ry: "2"
}], ["path", { d: "M4 16c-1.1 0-2-.9-2-2V4c0-1.1.9-2 2-2h10c1.1 0 2 .9 2 2" }]];
var Download = [
	["path", { d: "M12 15V3" }],
	["path", { d: "M21 15v4a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2v-4" }],
	["path", { d: "m7 10 5 5 5-5" }]
];
var Ellipsis = [
	["circle", {
		cx: "12",
		cy: "12",
		r: "1"
	}],
	["circle", {
		cx: "19",
		cy: "12",
		r: "1"
	}],
	["circle", {
		cx: "5",
		cy: "12",
		r: "1"
	}]
];
var FileCheck = [
	["path", { d: "M6 22a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2h8a2.4 2.4 0 0 1 1.704.706l3.588 3.588A2.4 2.4 0 0 1 20 8v12a2 2 0 0 1-2 2z" }],
	["path", { d: "M14 2v5a1 1 0 0 0 1 1h5" }],
	["path", { d: "m9 15 2 2 4-4" }]
];
var FileDiff = [
	["path", { d: "M6 22a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2h8a2.4 2.4 0 0 1 1.704.706l3.588 3.588A2.4 2.4 0 0 1 20 8v12a2 2 0 0 1-2 2z" }],
	["path", { d: "M9 10h6" }],
	["path", { d: "M12 13V7" }],
	["path", { d: "M9 17h6" }]
];
var FilePen = [
	["path", { d: "M12.659 22H18a2 2 0 0 0 2-2V8a2.4 2.4 0 0 0-.706-1.706l-3.588-3.588A2.4 2.4 0 0 0 14 2H6a2 2 0 0 0-2 2v9.34" }],
	["path", { d: "M14 2v5a1 1 0 0 0 1 1h5" }],
	["path", { d: "M10.378 12.622a1 1 0 0 1 3 3.003L8.36 20.637a2 2 0 0 1-.854.506l-2.867.837a.5.5 0 0 1-.62-.62l.836-2.869a2 2 0 0 1 .506-.853z" }]
];
var FilePlus = [
	["path", { d: "M6 22a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2h8a2.4 2.4 0 0 1 1.704.706l3.588 3.588A2.4 2.4 0 0 1 20 8v12a2 2 0 0 1-2 2z" }],
	["path", { d: "M14 2v5a1 1 0 0 0 1 1h5" }],
	["path", { d: "M9 15h6" }],
	["path", { d: "M12 18v-6" }]
];
var FileText = [
	["path", { d: "M6 22a2 2 0 0 1-2-2V4a2 2 0 0 1 2-2h8a2.4 2.4 0 0 1 1.704.706l3.588 3.588A2.4 2.4 0 0 1 20 8v12a2 2 0 0 1-2 2z" }],
	["path", { d: "M14 2v5a1 1 0 0 0 1 1h5" }],
	["path", { d: "M10 9H8" }],
	["path", { d: "M16 13H8" }],
	["path", { d: "M16 17H8" }]
];
var Folder = [["path", { d: "M20 20a2 2 0 0 0 2-2V8a2 2 0 0 0-2-2h-7.9a2 2 0 0 1-1.69-.9L9.6 3.9A2 2 0 0 0 7.93 3H4a2 2 0 0 0-2 2v13a2 2 0 0 0 2 2Z" }]];
var GitBranch = [
	["path", { d: "M15 6a9 9 0 0 0-9 9V3" }],
	["circle", {
		cx: "18",
		cy: "6",
		r: "3"
	}],
	["circle", {
		cx: "6",
		cy: "18",
		r: "3"
	}]
];
var GitFork = [
	["circle", {
		cx: "12",
		cy: "18",
		r: "3"
	}],
	["circle", {
		cx: "6",
		cy: "6",
		r: "3"
	}],
	["circle", {
		cx: "18",
		cy: "6",
		r: "3"
	}],
	["path", { d: "M18 9v2c0 .6-.4 1-1 1H7c-.6 0-1-.4-1-1V9" }],
	["path", { d: "M12 12v3" }]
];
var GitPullRequestArrow = [
	["circle", {
		cx: "5",
		cy: "6",
		r: "3"
	}],
	["path", { d: "M5 9v12" }],
	["circle", {
		cx: "19",
		cy: "18",
		r: "3"
	}],
	["path", { d: "m15 9-3-3 3-3" }],
	["path", { d: "M12 6h5a2 2 0 0 1 2 2v7" }]
];
var Globe = [
	["circle", {
		cx: "12",
		cy: "12",
		r: "10"
	}],
	["path", { d: "M12 2a14.5 14.5 0 0 0 0 20 14.5 14.5 0 0 0 0-20" }],
	["path", { d: "M2 12h20" }]
];
var ImagePlus = [
	["path", { d: "M16 5h6" }],
	["path", { d: "M19 2v6" }],
	["path", { d: "M21 11.5V19a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2h7.5" }],
	["path", { d: "m21 15-3.086-3.086a2 2 0 0 0-2.828 0L6 21" }],
	["circle", {
		cx: "9",
		cy: "9",
		r: "2"
	}]
];
var Inbox = [["polyline", { points: "22 12 16 12 14 15 10 15 8 12 2 12" }], ["path", { d: "M5.45 5.11 2 12v6a2 2 0 0 0 2 2h16a2 2 0 0 0 2-2v-6l-3.45-6.89A2 2 0 0 0 16.76 4H7.24a2 2 0 0 0-1.79 1.11" }]];
var Info = [
	["circle", {
		cx: "12",
		cy: "12",
		r: "10"
	}],
	["path", { d: "M12 16v-4" }],
	["path", { d: "M12 8h.01" }]
];
var KeyRound = [["path", { d: "M2.586 17.414A2 2 0 0 0 2 18.828V21a1 1 0 0 0 1 1h3a1 1 0 0 0 1-1v-1a1 1 0 0 1 1-1h1a1 1 0 0 0 1-1v-1a1 1 0 0 1 1-1h.172a2 2 0 0 0 1.414-.586l.814-.814a6.5 6.5 0 1 0-4-4z" }], ["circle", {
	cx: "16.5",
	cy: "7.5",
	r: ".5",
	fill: "currentColor"
}]];
var ListChecks = [
	["path", { d: "M13 5h8" }],
	["path", { d: "M13 12h8" }],
	["path", { d: "M13 19h8" }],
	["path", { d: "m3 17 2 2 4-4" }],
	["path", { d: "m3 7 2 2 4-4" }]
];
var ListTodo = [
	["path", { d: "M13 5h8" }],
	["path", { d: "M13 12h8" }],
	["path", { d: "M13 19h8" }],
	["path", { d: "m3 17 2 2 4-4" }],
	["rect", {
		x: "3",
		y: "4",
		width: "6",
		height: "6",
		rx: "1"
	}]
];
var MessageSquareReply = [
	["path", { d: "M22 17a2 2 0 0 1-2 2H6.828a2 2 0 0 0-1.414.586l-2.202 2.202A.7.7 0 0 1 2 21.286V5a2 2 0 0 1 2-2h16a2 2 0 0 1 2 2z" }],
	["path", { d: "M16 14v-1a2 2 0 0 0-2-2H8" }],
	["path", { d: "m11 8-3 3 3 3" }]
];
var MessageSquare = [["path", { d: "M22 17a2 2 0 0 1-2 2H6.828a2 2 0 0 0-1.414.586l-2.202 2.202A.71.71 0 0 1 2 21.286V5a2 2 0 0 1 2-2h16a2 2 0 0 1 2 2z" }]];
var MessagesSquare = [["path", { d: "M16 10a2 2 0 0 1-2 2H6.828a2 2 0 0 0-1.414.586l-2.202 2.202A.71.71 0 0 1 2 14.286V4a2 2 0 0 1 2-2h10a2 2 0 0 1 2 2z" }], ["path", { d: "M20 9a2 2 0 0 1 2 2v10.286a.71.71 0 0 1-1.212.502l-2.202-2.202A2 2 0 0 0 17.172 19H10a2 2 0 0 1-2-2v-1" }]];
var Pencil = [["path", { d: "M21.174 6.812a1 1 0 0 0-3.986-3.987L3.842 16.174a2 2 0 0 0-.5.83l-1.321 4.352a.5.5 0 0 0 .623.622l4.353-1.32a2 2 0 0 0 .83-.497z" }], ["path", { d: "m15 5 4 4" }]];
var Plus = [["path", { d: "M5 12h14" }], ["path", { d: "M12 5v14" }]];
var Plug = [
	["path", { d: "M12 22v-5" }],
	["path", { d: "M15 8V2" }],
	["path", { d: "M17 8a1 1 0 0 1 1 1v4a4 4 0 0 1-4 4h-4a4 4 0 0 1-4-4V9a1 1 0 0 1 1-1z" }],
	["path", { d: "M9 8V2" }]
];
var QrCode = [
	["rect", {
		width: "5",
		height: "5",
		x: "3",
		y: "3",
		rx: "1"
	}],
	["rect", {
		width: "5",
		height: "5",
		x: "16",
		y: "3",
		rx: "1"
	}],
	["rect", {
		width: "5",
		height: "5",
		x: "3",
		y: "16",
		rx: "1"
	}],
	["path", { d: "M21 16h-3a2 2 0 0 0-2 2v3" }],
	["path", { d: "M21 21v.01" }],
	["path", { d: "M12 7v3a2 2 0 0 1-2 2H7" }],
	["path", { d: "M3 12h.01" }],
	["path", { d: "M12 3h.01" }],
	["path", { d: "M12 16v.01" }],
	["path", { d: "M16 12h1" }],
	["path", { d: "M21 12v.01" }],
	["path", { d: "M12 21v-1" }]
];
var Scale = [
	["path", { d: "M12 3v18" }],
	["path", { d: "m19 8 3 8a5 5 0 0 1-6 0zV7" }],
	["path", { d: "M3 7h1a17 17 0 0 0 8-2 17 17 0 0 0 8 2h1" }],
	["path", { d: "m5 8 3 8a5 5 0 0 1-6 0zV7" }],
	["path", { d: "M7 21h10" }]
];
var ScrollText = [
	["path", { d: "M15 12h-5" }],
	["path", { d: "M15 8h-5" }],
	["path", { d: "M19 17V5a2 2 0 0 0-2-2H4" }],
	["path", { d: "M8 21h12a2 2 0 0 0 2-2v-1a1 1 0 0 0-1-1H11a1 1 0 0 0-1 1v1a2 2 0 1 1-4 0V5a2 2 0 1 0-4 0v2a1 1 0 0 0 1 1h3" }]
];
var Search = [["path", { d: "m21 21-4.34-4.34" }], ["circle", {
	cx: "11",
	cy: "11",
	r: "8"
}]];
var Server = [
	["rect", {
		width: "20",
		height: "8",
		x: "2",
		y: "2",
		rx: "2",
		ry: "2"
	}],
	["rect", {
		width: "20",
		height: "8",
		x: "2",
		y: "14",
		rx: "2",
		ry: "2"
	}],
	["line", {
		x1: "6",
		x2: "6.01",
		y1: "6",
		y2: "6"
	}],
	["line", {
		x1: "6",
		x2: "6.01",
		y1: "18",
		y2: "18"
	}]
];
var Settings = [["path", { d: "M9.671 4.136a2.34 2.34 0 0 1 4.659 0 2.34 2.34 0 0 0 3.319 1.915 2.34 2.34 0 0 1 2.33 4.033 2.34 2.34 0 0 0 0 3.831 2.34 2.34 0 0 1-2.33 4.033 2.34 2.34 0 0 0-3.319 1.915 2.34 2.34 0 0 1-4.659 0 2.34 2.34 0 0 0-3.32-1.915 2.34 2.34 0 0 1-2.33-4.033 2.34 2.34 0 0 0 0-3.831A2.34 2.34 0 0 1 6.35 6.051a2.34 2.34 0 0 0 3.319-1.915" }], ["circle", {
	cx: "12",
	cy: "12",
	r: "3"
}]];
var ShieldCheck = [["path", { d: "M20 13c0 5-3.5 7.5-7.66 8.95a1 1 0 0 1-.67-.01C7.5 20.5 4 18 4 13V6a1 1 0 0 1 1-1c2 0 4.5-1.2 6.24-2.72a1.17 1.17 0 0 1 1.52 0C14.51 3.81 17 5 19 5a1 1 0 0 1 1 1z" }], ["path", { d: "m9 12 2 2 4-4" }]];
var ShieldQuestionMark = [
	["path", { d: "M20 13c0 5-3.5 7.5-7.66 8.95a1 1 0 0 1-.67-.01C7.5 20.5 4 18 4 13V6a1 1 0 0 1 1-1c2 0 4.5-1.2 6.24-2.72a1.17 1.17 0 0 1 1.52 0C14.51 3.81 17 5 19 5a1 1 0 0 1 1 1z" }],
	["path", { d: "M9 9.5a3 2.5 0 0 1 6 0c0 2-2 2-3 3.5" }],
	["path", { d: "M12 17h.01" }]
];
var SlidersHorizontal = [
	["path", { d: "M10 5H3" }],
	["path", { d: "M12 19H3" }],
	["path", { d: "M14 3v4" }],
	["path", { d: "M16 17v4" }],
	["path", { d: "M21 12h-9" }],
	["path", { d: "M21 19h-5" }],
	["path", { d: "M21 5h-7" }],
	["path", { d: "M8 10v4" }],
	["path", { d: "M8 12H3" }]
];
var Smartphone = [["rect", {
	x: "6",
	y: "2",
	width: "12",
	height: "20",
	rx: "2",
	ry: "2"
}], ["path", { d: "M12 18h.01" }]];
var SquarePen = [["path", { d: "M12 3H5a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h14a2 2 0 0 0 2-2v-7" }], ["path", { d: "M18.375 2.625a1 1 0 0 1 3 3l-9.013 9.014a2 2 0 0 1-.853.505l-2.873.84a.5.5 0 0 1-.62-.62l.84-2.873a2 2 0 0 1 .506-.852z" }]];
var SquareTerminal = [
	["path", { d: "m7 11 2-2-2-2" }],
	["path", { d: "M11 13h4" }],
	["rect", {
		width: "18",
		height: "18",
		x: "3",
		y: "3",
		rx: "2",
		ry: "2"
	}]
];
var Square = [["rect", {
	width: "18",
	height: "18",
	x: "3",
	y: "3",
	rx: "2"
}]];
var TriangleExclamationPoint = [
	["path", { d: "m21.73 18-8-14a2 2 0 0 0-3.48 0l-8 14A2 2 0 0 0 4 21h16a2 2 0 0 0 1.73-3" }],
	["path", { d: "M12 9v4" }],
	["path", { d: "M12 17h.01" }]
];
var Undo2 = [["path", { d: "M9 14 4 9l5-5" }], ["path", { d: "M4 9h10.5a5.5 5.5 0 0 1 5.5 5.5 5.5 5.5 0 0 1-5.5 5.5H11" }]];
var Wallet = [["path", { d: "M19 7V4a1 1 0 0 0-1-1H5a2 2 0 0 0 0 4h15a1 1 0 0 1 1 1v4h-3a2 2 0 0 0 0 4h3a1 1 0 0 0 1-1v-2a1 1 0 0 0-1-1" }], ["path", { d: "M3 5v14a2 2 0 0 0 2 2h15a1 1 0 0 0 1-1v-4" }]];
var WifiOff = [
	["path", { d: "M12 20h.01" }],
	["path", { d: "M8.5 16.429a5 5 0 0 1 7 0" }],
	["path", { d: "M5 12.859a10 10 0 0 1 5.17-2.69" }],
	["path", { d: "M19 12.859a10 10 0 0 0-2.007-1.523" }],
	["path", { d: "M2 8.82a15 15 0 0 1 4.177-2.643" }],
	["path", { d: "M22 8.82a15 15 0 0 0-11.288-3.764" }],
	["path", { d: "m2 2 20 20" }]
];
var Wrench = [["path", { d: "M14.7 6.3a1 1 0 0 0 0 1.4l1.6 1.6a1 1 0 0 0 1.4 0l3.106-3.105c.32-.322.863-.22.983.218a6 6 0 0 1-8.259 7.057l-7.91 7.91a1 1 0 0 1-2.999-3l7.91-7.91a6 6 0 0 1 7.057-8.259c.438.12.54.662.219.984z" }]];
var X$1 = [["path", { d: "M18 6 6 18" }], ["path", { d: "m6 6 12 12" }]];
var t$1;
var r$1;
var u$1;
var o$2 = Object.is;
var i$1 = 0;
var f$2 = [];
var c$1 = [];
var e$1 = n$1;
var a$2 = e$1.__r;
var v$1 = e$1.diffed;
var l$1 = e$1.__c;
var h$1 = e$1.unmount;
function m$2(n) {
	var u = t$1++;
	e$1.__h && e$1.__h(r$1, u, i$1 || n), i$1 = 0;
	var o = r$1.__H || (r$1.__H = {
		__: [],
		__h: []
	});
	return o.__[u] || (o.__[u] = {});
}
function s$1(n) {
	return i$1 = 1, p$1(D, n);
}
function p$1(n, t, u) {
	var i, f = m$2(2);
	return f.t = n, f.__c || (f.__ = [u ? u(t) : D(void 0, t), function(n) {
		var t = (f.__N || f.__)[0], r = f.t(t, n);
		o$2(t, r) || (f.__N = [r, f.__[1]], f.__c.setState({}));
	}], f.__c = r$1, r$1.__f || (r$1.__f = !0, r$1.shouldComponentUpdate = (i = r$1.shouldComponentUpdate, function(n, t, r) {
		var u = this.__H;
		if (!u) return !0;
		var f = !1, c = this.props != n;
		if (u.__.some(function(n) {
			n.__N && (f = !0, o$2(n.__[0], n.__N[0]) || (c = !0));
		}), i) {
			var e = i.call(this, n, t, r);
			return f ? e || c : e;
		}
		return !f || c;
	}))), f.__;
}
function y$2(n, t) {
	var u = m$2(3);
	!e$1.__s && C$1(u.__H, t) && (u.__P = !0, u.__ = n, u.u = t, r$1.__H.__h.push(u));
}
function d$1(n, t) {
	var u = m$2(4);
	!e$1.__s && C$1(u.__H, t) && (u.__P = !1, u.__ = n, u.u = t, r$1.__h.push(u));
}
function _$3(n) {
	return i$1 = 5, A$1(function() {
		return { current: n };
	}, []);
}
function A$1(n, t) {
	var r = m$2(7);
	return C$1(r.__H, t) && (r.__ = n(), r.__H = t), r.__;
}
function b$2(n) {
	var t = m$2(10), u = s$1();
	return t.__ = n, r$1.componentDidCatch || (r$1.componentDidCatch = function(n, r) {
		t.__ && t.__(n, r), u[1](n);
	}), [u[0], function() {
		return u[1]();
	}];
}
function j$3() {
	for (var n = m$2(11), t = r$1.__v; !n.__;) {
		var u = t.__c || t, o = u.__m || !t.__ && (u.__m = ["P0", 0]);
		o && (n.__ = o[0] + "-" + o[1]++), t = t.__;
	}
	return n.__;
}
function x$1(n) {
	for (var t, r = [], u = function() {
		try {
			z(t);
		} catch (u) {
			n ? e$1.__e(u, { __: (t = t.__P) && t.__v }) : (t.__c = function() {
				throw u;
			}, r.push(t));
		}
	}; t = c$1.shift();) u();
	c$1 = r;
}
function O$2() {
	var n;
	do
		for (x$1(1); n = f$2.shift();) {
			var t = n.__H;
			if (n.__P && t) try {
				t.__h.some(z), t.__h.some(B$1), t.__h = [];
			} catch (r) {
				t.__h = [], e$1.__e(r, n.__v);
			}
		}
	while (c$1.length);
}
e$1.__k = x$1, e$1.__r = function(n) {
	a$2 && a$2(n);
	var u = n.__c, o = u.__H;
	o && (r$1 == u ? u.__h = [] : (o.__h.some(z), o.__h.some(B$1)), o.__h = [], o.__.some(function(n) {
		n.__N && (n.__ = n.__N), n.u = n.__N = void 0;
	})), r$1 = u, t$1 = 0;
}, e$1.diffed = function(n) {
	v$1 && v$1(n);
	var t = n.__c;
	t && t.__H && (t.__H.__h.length && k$1(f$2.push(t)), t.__H.__.some(function(n) {
		n.u && (n.__H = n.u);
	})), r$1 = null;
}, e$1.__c = function(n, t) {
	t.some(function(n) {
		try {
			n.__h.some(z), n.__h = n.__h.filter(function(n) {
				return !n.__ || B$1(n);
			});
		} catch (t) {
			n.__h = [function() {
				throw t;
			}];
		}
	}), l$1 && l$1(n, t);
}, e$1.unmount = function(n) {
	h$1 && h$1(n);
	var t, r, u = n.__c;
	u && u.__H && (u.__H.__.some(function(u) {
		try {
			if (u.__P && u.__c) {
				if (void 0 === r) {
					for (r = n.__; r && (!r.__c || !r.__c.__P);) r = r.__;
					r = r && r.__c;
				}
				u.__P = r, k$1(c$1.push(u));
			} else z(u);
		} catch (n) {
			t = n;
		}
	}), u.__H = void 0, t && e$1.__e(t, u.__v));
};
var P$1 = "function" == typeof requestAnimationFrame;
function g$2(n) {
	var t = function() {
		clearTimeout(r), P$1 && cancelAnimationFrame(u), setTimeout(n);
	}, r = setTimeout(t, 35), u = P$1 && requestAnimationFrame(t);
}
function k$1(n) {
	1 != n && u$1 == e$1.requestAnimationFrame || ((u$1 = e$1.requestAnimationFrame) || g$2)(O$2);
}
function z(n) {
	var t = n.__c;
	"function" == typeof t && (n.__c = void 0, t());
}
function B$1(n) {
	n.__c = n.__();
}
function C$1(n, t) {
	return !n || n.length != t.length || t.some(function(t, r) {
		return !o$2(t, n[r]);
	});
}
function D(n, t) {
	return "function" == typeof t ? t(n) : t;
}
var PATH_PARAM_RE = /\{[^{}]+\}/g;
var supportsRequestInitExt = () => {
	return typeof process === "object" && Number.parseInt(process?.versions?.node?.substring(0, 2)) >= 18 && process.versions.undici;
};
function randomID() {
	return Math.random().toString(36).slice(2, 11);
}
function createClient(clientOptions) {
	let { baseUrl = "", Request: CustomRequest = globalThis.Request, fetch: baseFetch = globalThis.fetch, querySerializer: globalQuerySerializer, bodySerializer: globalBodySerializer, pathSerializer: globalPathSerializer, headers: baseHeaders, requestInitExt = void 0, ...baseOptions } = { ...clientOptions };
	requestInitExt = supportsRequestInitExt() ? requestInitExt : void 0;
	baseUrl = removeTrailingSlash(baseUrl);
	const globalMiddlewares = [];
	async function coreFetch(schemaPath, fetchOptions) {
		const { baseUrl: localBaseUrl, fetch = baseFetch, Request = CustomRequest, headers, params = {}, parseAs = "json", querySerializer: requestQuerySerializer, bodySerializer = globalBodySerializer ?? defaultBodySerializer, pathSerializer: requestPathSerializer, body, middleware: requestMiddlewares = [], ...init } = fetchOptions || {};
		let finalBaseUrl = baseUrl;
		if (localBaseUrl) finalBaseUrl = removeTrailingSlash(localBaseUrl) ?? baseUrl;
		let querySerializer = typeof globalQuerySerializer === "function" ? globalQuerySerializer : createQuerySerializer(globalQuerySerializer);
		if (requestQuerySerializer) querySerializer = typeof requestQuerySerializer === "function" ? requestQuerySerializer : createQuerySerializer({
			...typeof globalQuerySerializer === "object" ? globalQuerySerializer : {},
			...requestQuerySerializer
		});
		const pathSerializer = requestPathSerializer || globalPathSerializer || defaultPathSerializer;
		const serializedBody = body === void 0 ? void 0 : bodySerializer(body, mergeHeaders(baseHeaders, headers, params.header));
		const finalHeaders = mergeHeaders(serializedBody === void 0 || serializedBody instanceof FormData ? {} : { "Content-Type": "application/json" }, baseHeaders, headers, params.header);
		const finalMiddlewares = [...globalMiddlewares, ...requestMiddlewares];
		const requestInit = {
			redirect: "follow",
			...baseOptions,
			...init,
			body: serializedBody,
			headers: finalHeaders
		};
		let id;
		let options;
		let request = new Request(createFinalURL(schemaPath, {
			baseUrl: finalBaseUrl,
			params,
			querySerializer,
			pathSerializer
		}), requestInit);
		let response;
		for (const key in init) if (!(key in request)) request[key] = init[key];
		if (finalMiddlewares.length) {
			id = randomID();
			options = Object.freeze({
				baseUrl: finalBaseUrl,
				fetch,
				parseAs,
				querySerializer,
				bodySerializer,
				pathSerializer
			});
			for (const m of finalMiddlewares) if (m && typeof m === "object" && typeof m.onRequest === "function") {
				const result = await m.onRequest({
					request,
					schemaPath,
					params,
					options,
					id
				});
				if (result) {
					if (result instanceof Request) request = result;
					else if (result instanceof Response) {
						response = result;
						break;
					} else throw new Error("onRequest: must return new Request() or Response() when modifying the request");
				}
			}
		}
		if (!response) {
			try {
				response = await fetch(request, requestInitExt);
			} catch (error2) {
				let errorAfterMiddleware = error2;
				if (finalMiddlewares.length) for (let i = finalMiddlewares.length - 1; i >= 0; i--) {
					const m = finalMiddlewares[i];
					if (m && typeof m === "object" && typeof m.onError === "function") {
						const result = await m.onError({
							request,
							error: errorAfterMiddleware,
							schemaPath,
							params,
							options,
							id
						});
						if (result) {
							if (result instanceof Response) {
								errorAfterMiddleware = void 0;
								response = result;
								break;
							}
							if (result instanceof Error) {
								errorAfterMiddleware = result;
								continue;
							}
							throw new Error("onError: must return new Response() or instance of Error");
						}
					}
				}
				if (errorAfterMiddleware) throw errorAfterMiddleware;
			}
			if (finalMiddlewares.length) for (let i = finalMiddlewares.length - 1; i >= 0; i--) {
				const m = finalMiddlewares[i];
				if (m && typeof m === "object" && typeof m.onResponse === "function") {
					const result = await m.onResponse({
						request,
						response,
						schemaPath,
						params,
						options,
						id
					});
					if (result) {
						if (!(result instanceof Response)) throw new Error("onResponse: must return new Response() when modifying the response");
						response = result;
					}
				}
			}
		}
		const contentLength = response.headers.get("Content-Length");
		if (response.status === 204 || request.method === "HEAD" || contentLength === "0" && !response.headers.get("Transfer-Encoding")?.includes("chunked")) return response.ok ? {
			data: void 0,
			response
		} : {
			error: void 0,
			response
		};
		if (response.ok) {
			const getResponseData = async () => {
				if (parseAs === "stream") return response.body;
				if (parseAs === "json" && !contentLength) {
					const raw = await response.text();
					return raw ? JSON.parse(raw) : void 0;
				}
				return await response[parseAs]();
			};
			return {
				data: await getResponseData(),
				response
			};
		}
		let error = await response.text();
		try {
			error = JSON.parse(error);
		} catch {}
		return {
			error,
			response
		};
	}
	return {
		request(method, url, init) {
			return coreFetch(url, {
				...init,
				method: method.toUpperCase()
			});
		},
		GET(url, init) {
			return coreFetch(url, {
				...init,
				method: "GET"
			});
		},
		PUT(url, init) {
			return coreFetch(url, {
				...init,
				method: "PUT"
			});
		},
		POST(url, init) {
			return coreFetch(url, {
				...init,
				method: "POST"
			});
		},
		DELETE(url, init) {
			return coreFetch(url, {
				...init,
				method: "DELETE"
			});
		},
		OPTIONS(url, init) {
			return coreFetch(url, {
				...init,
				method: "OPTIONS"
			});
		},
		HEAD(url, init) {
			return coreFetch(url, {
				...init,
				method: "HEAD"
			});
		},
		PATCH(url, init) {
			return coreFetch(url, {
				...init,
				method: "PATCH"
			});
		},
		TRACE(url, init) {
			return coreFetch(url, {
				...init,
				method: "TRACE"
			});
		},
		use(...middleware) {
			for (const m of middleware) {
				if (!m) continue;
				if (typeof m !== "object" || !("onRequest" in m || "onResponse" in m || "onError" in m)) throw new Error("Middleware must be an object with one of `onRequest()`, `onResponse() or `onError()`");
				globalMiddlewares.push(m);
			}
		},
		eject(...middleware) {
			for (const m of middleware) {
				const i = globalMiddlewares.indexOf(m);
				if (i !== -1) globalMiddlewares.splice(i, 1);
			}
		}
	};
}
function serializePrimitiveParam(name, value, options) {
	if (value === void 0 || value === null) return "";
	if (typeof value === "object") throw new Error("Deeply-nested arrays/objects aren’t supported. Provide your own `querySerializer()` to handle these.");
	return `${name}=${options?.allowReserved === true ? value : encodeURIComponent(value)}`;
}
function serializeObjectParam(name, value, options) {
	if (!value || typeof value !== "object") return "";
	const values = [];
	const joiner = {
		simple: ",",
		label: ".",
		matrix: ";"
	}[options.style] || "&";
	if (options.style !== "deepObject" && options.explode === false) {
		for (const k in value) values.push(k, options.allowReserved === true ? value[k] : encodeURIComponent(value[k]));
		const final2 = values.join(",");
		switch (options.style) {
			case "form": return `${name}=${final2}`;
			case "label": return `.${final2}`;
			case "matrix": return `;${name}=${final2}`;
			default: return final2;
		}
	}
	for (const k in value) {
		const finalName = options.style === "deepObject" ? `${name}[${k}]` : k;
		values.push(serializePrimitiveParam(finalName, value[k], options));
	}
	const final = values.join(joiner);
	return options.style === "label" || options.style === "matrix" ? `${joiner}${final}` : final;
}
function serializeArrayParam(name, value, options) {
	if (!Array.isArray(value)) return "";
	if (options.explode === false) {
		const joiner2 = {
			form: ",",
			spaceDelimited: "%20",
			pipeDelimited: "|"
		}[options.style] || ",";
		const final = (options.allowReserved === true ? value : value.map((v) => encodeURIComponent(v))).join(joiner2);
		switch (options.style) {
			case "simple": return final;
			case "label": return `.${final}`;
			case "matrix": return `;${name}=${final}`;
			default: return `${name}=${final}`;
		}
	}
	const joiner = {
		simple: ",",
		label: ".",
		matrix: ";"
	}[options.style] || "&";
	const values = [];
	for (const v of value) if (options.style === "simple" || options.style === "label") values.push(options.allowReserved === true ? v : encodeURIComponent(v));
	else values.push(serializePrimitiveParam(name, v, options));
	return options.style === "label" || options.style === "matrix" ? `${joiner}${values.join(joiner)}` : values.join(joiner);
}
function createQuerySerializer(options) {
	return function querySerializer(queryParams) {
		const search = [];
		if (queryParams && typeof queryParams === "object") for (const name in queryParams) {
			const value = queryParams[name];
			if (value === void 0 || value === null) continue;
			if (Array.isArray(value)) {
				if (value.length === 0) continue;
				search.push(serializeArrayParam(name, value, {
					style: "form",
					explode: true,
					...options?.array,
					allowReserved: options?.allowReserved || false
				}));
				continue;
			}
			if (typeof value === "object") {
				search.push(serializeObjectParam(name, value, {
					style: "deepObject",
					explode: true,
					...options?.object,
					allowReserved: options?.allowReserved || false
				}));
				continue;
			}
			search.push(serializePrimitiveParam(name, value, options));
		}
		return search.join("&");
	};
}
function defaultPathSerializer(pathname, pathParams) {
	let nextURL = pathname;
	for (const match of pathname.match(PATH_PARAM_RE) ?? []) {
		let name = match.substring(1, match.length - 1);
		let explode = false;
		let style = "simple";
		if (name.endsWith("*")) {
			explode = true;
			name = name.substring(0, name.length - 1);
		}
		if (name.startsWith(".")) {
			style = "label";
			name = name.substring(1);
		} else if (name.startsWith(";")) {
			style = "matrix";
			name = name.substring(1);
		}
		if (!pathParams || pathParams[name] === void 0 || pathParams[name] === null) continue;
		const value = pathParams[name];
		if (Array.isArray(value)) {
			nextURL = nextURL.replace(match, serializeArrayParam(name, value, {
				style,
				explode
			}));
			continue;
		}
		if (typeof value === "object") {
			nextURL = nextURL.replace(match, serializeObjectParam(name, value, {
				style,
				explode
			}));
			continue;
		}
		if (style === "matrix") {
			nextURL = nextURL.replace(match, `;${serializePrimitiveParam(name, value)}`);
			continue;
		}
		nextURL = nextURL.replace(match, style === "label" ? `.${encodeURIComponent(value)}` : encodeURIComponent(value));
	}
	return nextURL;
}
function defaultBodySerializer(body, headers) {
	if (body instanceof FormData) return body;
	if (headers) {
		if ((headers.get instanceof Function ? headers.get("Content-Type") ?? headers.get("content-type") : headers["Content-Type"] ?? headers["content-type"]) === "application/x-www-form-urlencoded") return new URLSearchParams(body).toString();
	}
	return JSON.stringify(body);
}
function createFinalURL(pathname, options) {
	let finalURL = `${options.baseUrl}${pathname}`;
	if (options.params?.path) finalURL = options.pathSerializer(finalURL, options.params.path);
	let search = options.querySerializer(options.params.query ?? {});
	if (search.startsWith("?")) search = search.substring(1);
	if (search) finalURL += `?${search}`;
	return finalURL;
}
function mergeHeaders(...allHeaders) {
	const finalHeaders = new Headers();
	for (const h of allHeaders) {
		if (!h || typeof h !== "object") continue;
		const iterator = h instanceof Headers ? h.entries() : Object.entries(h);
		for (const [k, v] of iterator) if (v === null) finalHeaders.delete(k);
		else if (Array.isArray(v)) for (const v2 of v) finalHeaders.append(k, v2);
		else if (v !== void 0) finalHeaders.set(k, v);
	}
	return finalHeaders;
}
function removeTrailingSlash(url) {
	if (url.endsWith("/")) return url.substring(0, url.length - 1);
	return url;
}
var i = Symbol.for("preact-signals");
function t() {
	if (!(e > 1)) {
		var i, t = !1;
		(function() {
			var i = c;
			c = void 0;
			while (void 0 !== i) {
				var t = i.S;
				if (t.v === i.v) {
					for (var n = t.t; void 0 !== n; n = n.x) if (n.i === i.i) n.i = t.i;
				}
				i = i.o;
			}
		})();
		while (void 0 !== v) {
			var n = v;
			v = void 0;
			h++;
			while (void 0 !== n) {
				var r = n.u;
				n.u = void 0;
				n.f &= -3;
				if (!(8 & n.f) && w$1(n)) try {
					n.c();
				} catch (n) {
					if (!t) {
						i = n;
						t = !0;
					}
				}
				n = r;
			}
		}
		h = 0;
		e--;
		if (t) throw i;
	} else e--;
}
function n(i) {
	if (e > 0) return i();
	u = ++s;
	e++;
	try {
		return i();
	} finally {
		t();
	}
}
var r;
var o$1 = void 0;
function f$1(i) {
	var t = o$1, n = r;
	o$1 = void 0;
	r = void 0;
	try {
		return i();
	} finally {
		o$1 = t;
		r = n;
	}
}
var v = void 0;
var e = 0;
var h = 0;
var s = 0;
var u = 0;
var c = void 0;
var a$1 = 0;
function d(i) {
	if (void 0 !== o$1) {
		var t = i.n;
		if (void 0 === t || t.t !== o$1) {
			t = {
				i: 0,
				S: i,
				p: o$1.s,
				n: void 0,
				t: o$1,
				e: void 0,
				x: void 0,
				r: t
			};
			if (void 0 !== o$1.s) o$1.s.n = t;
			o$1.s = t;
			i.n = t;
			if (32 & o$1.f) i.S(t);
			return t;
		} else if (-1 === t.i) {
			t.i = 0;
			if (void 0 !== t.n) {
				t.n.p = t.p;
				if (void 0 !== t.p) t.p.n = t.n;
				t.p = o$1.s;
				t.n = void 0;
				o$1.s.n = t;
				o$1.s = t;
			}
			return t;
		}
	}
}
function l(i, t) {
	this.v = i;
	this.i = 0;
	this.n = void 0;
	this.t = void 0;
	this.l = 0;
	this.W = null == t ? void 0 : t.watched;
	this.Z = null == t ? void 0 : t.unwatched;
	this.name = null == t ? void 0 : t.name;
}
l.prototype.brand = i;
l.prototype.h = function() {
	return !0;
};
l.prototype.S = function(i) {
	var t = this, n = this.t;
	if (n !== i && void 0 === i.e) {
		i.x = n;
		this.t = i;
		if (void 0 !== n) n.e = i;
		else f$1(function() {
			var i;
			null == (i = t.W) || i.call(t);
		});
	}
};
l.prototype.U = function(i) {
	var t = this;
	if (void 0 !== this.t) {
		var n = i.e, r = i.x;
		if (void 0 !== n) {
			n.x = r;
			i.e = void 0;
		}
		if (void 0 !== r) {
			r.e = n;
			i.x = void 0;
		}
		if (i === this.t) {
			this.t = r;
			if (void 0 === r) f$1(function() {
				var i;
				null == (i = t.Z) || i.call(t);
			});
		}
	}
};
l.prototype.subscribe = function(i) {
	var t = this;
	return x(function() {
		var n = t.value;
		f$1(function() {
			return i(n);
		});
	}, { name: "sub" });
};
l.prototype.valueOf = function() {
	return this.value;
};
l.prototype.toString = function() {
	return this.value + "";
};
l.prototype.toJSON = function() {
	return this.value;
};
l.prototype.peek = function() {
	var i = this;
	return f$1(function() {
		return i.value;
	});
};
Object.defineProperty(l.prototype, "value", {
	get: function() {
		var i = d(this);
		if (void 0 !== i) i.i = this.i;
		return this.v;
	},
	set: function(i) {
		if (i !== this.v) {
			if (h > 100) throw new Error("Cycle detected");
			(function(i) {
				if (0 !== e && 0 === h) {
					if (i.l !== u) {
						i.l = u;
						c = {
							S: i,
							v: i.v,
							i: i.i,
							o: c
						};
					}
				}
			})(this);
			this.v = i;
			this.i++;
			a$1++;
			e++;
			try {
				for (var n = this.t; void 0 !== n; n = n.x) n.t.N();
			} finally {
				t();
			}
		}
	}
});
function y$1(i, t) {
	return new l(i, t);
}
function w$1(i) {
	for (var t = i.s; void 0 !== t; t = t.n) if (t.S.i !== t.i || !t.S.h() || t.S.i !== t.i) return !0;
	return !1;
}
function b$1(i) {
	for (var t = i.s; void 0 !== t; t = t.n) {
		var n = t.S.n;
		if (void 0 !== n) t.r = n;
		t.S.n = t;
		t.i = -1;
		if (void 0 === t.n) {
			i.s = t;
			break;
		}
	}
}
function _$2(i) {
	var t = i.s, n = void 0;
	while (void 0 !== t) {
		var r = t.p;
		if (-1 === t.i) {
			t.S.U(t);
			if (void 0 !== r) r.n = t.n;
			if (void 0 !== t.n) t.n.p = r;
		} else n = t;
		t.S.n = t.r;
		if (void 0 !== t.r) t.r = void 0;
		t = r;
	}
	i.s = n;
}
function j$2(i, t) {
	l.call(this, void 0, t);
	this.x = i;
	this.s = void 0;
	this.g = a$1 - 1;
	this.f = 4;
}
j$2.prototype = new l();
j$2.prototype.h = function() {
	this.f &= -3;
	if (1 & this.f) return !1;
	if (32 == (36 & this.f)) return !0;
	this.f &= -5;
	if (this.g === a$1) return !0;
	this.g = a$1;
	this.f |= 1;
	if (this.i > 0 && !w$1(this)) {
		this.f &= -2;
		return !0;
	}
	var i = o$1;
	try {
		b$1(this);
		o$1 = this;
		var t = this.x();
		if (16 & this.f || this.v !== t || 0 === this.i) {
			this.v = t;
			this.f &= -17;
			this.i++;
		}
	} catch (i) {
		this.v = i;
		this.f |= 16;
		this.i++;
	}
	o$1 = i;
	_$2(this);
	this.f &= -2;
	return !0;
};
j$2.prototype.S = function(i) {
	if (void 0 === this.t) {
		this.f |= 36;
		for (var t = this.s; void 0 !== t; t = t.n) t.S.S(t);
	}
	l.prototype.S.call(this, i);
};
j$2.prototype.U = function(i) {
	if (void 0 !== this.t) {
		l.prototype.U.call(this, i);
		if (void 0 === this.t) {
			this.f &= -33;
			for (var t = this.s; void 0 !== t; t = t.n) t.S.U(t);
		}
	}
};
j$2.prototype.N = function() {
	if (!(2 & this.f)) {
		this.f |= 6;
		for (var i = this.t; void 0 !== i; i = i.x) i.t.N();
	}
};
Object.defineProperty(j$2.prototype, "value", { get: function() {
	if (1 & this.f) throw new Error("Cycle detected");
	var i = d(this);
	this.h();
	if (void 0 !== i) i.i = this.i;
	if (16 & this.f) throw this.v;
	return this.v;
} });
function p(i, t) {
	return new j$2(i, t);
}
function O$1(i) {
	var n = i.j;
	i.j = void 0;
	if ("function" == typeof n) {
		e++;
		var r = o$1;
		o$1 = void 0;
		try {
			n();
		} catch (t) {
			i.x = void 0;
			i.f &= -2;
			i.f |= 8;
			m$1(i);
			throw t;
		} finally {
			o$1 = r;
			t();
		}
	}
}
function m$1(i) {
	for (var t = i.s; void 0 !== t; t = t.n) t.S.U(t);
	i.s = void 0;
	O$1(i);
}
function g$1(i) {
	if (o$1 !== this) throw new Error("Out-of-order effect");
	_$2(this);
	o$1 = i;
	this.f &= -2;
	try {
		if (8 & this.f) m$1(this);
	} finally {
		t();
	}
}
function S$2(i, t) {
	this.x = i;
	this.j = void 0;
	this.s = void 0;
	this.u = void 0;
	this.f = 32;
	this.name = null == t ? void 0 : t.name;
	if (r) r.push(this);
}
S$2.prototype.c = function() {
	var i = this.S();
	try {
		if (8 & this.f) return;
		if (void 0 === this.x) return;
		var t = this.x();
		if ("function" == typeof t) this.j = t;
	} finally {
		i();
	}
};
S$2.prototype.S = function() {
	if (1 & this.f) throw new Error("Cycle detected");
	this.f |= 1;
	this.f &= -9;
	O$1(this);
	b$1(this);
	e++;
	var i = o$1;
	o$1 = this;
	return g$1.bind(this, i);
};
S$2.prototype.N = function() {
	if (!(2 & this.f)) {
		this.f |= 2;
		this.u = v;
		v = this;
	}
};
S$2.prototype.d = function() {
	this.x = void 0;
	this.f |= 8;
	if (!(1 & this.f)) m$1(this);
};
S$2.prototype.dispose = function() {
	this.d();
};
function x(i, t) {
	var n = new S$2(i, t);
	try {
		n.c();
	} catch (i) {
		n.d();
		throw i;
	}
	var r = n.d.bind(n);
	r[Symbol.dispose] = r;
	return r;
}
var m;
var y;
var _$1;
var b = "undefined" != typeof window && !!window.__PREACT_SIGNALS_DEVTOOLS__;
var w = [];
x(function() {
	m = this.N;
})();
function k(n, i) {
	n$1[n] = i.bind(null, n$1[n] || function() {});
}
function A(n) {
	if (_$1) {
		var i = _$1;
		_$1 = void 0;
		i();
	}
	_$1 = n && n.S();
}
function q(n) {
	var i = this, r = n.data, t = useSignal(r);
	t.name = "ReactiveDom";
	t.value = r;
	var e = A$1(function() {
		var n = i, r = i.__v;
		while (r = r.__) if (r.__c) {
			r.__c.__$f |= 4;
			break;
		}
		var f = p(function() {
			var n = t.value.value;
			return 0 === n ? 0 : !0 === n ? "" : n || "";
		}), e = p(function() {
			return !Array.isArray(f.value) && !r$2(f.value);
		}), u = x(function() {
			this.N = C;
			if (e.value) {
				var i = f.value;
				if (n.__v && n.__v.__e && 3 === n.__v.__e.nodeType) n.__v.__e.data = i;
			}
		}), a = i.__$u.d;
		i.__$u.d = function() {
			u();
			a.call(this);
		};
		return [e, f];
	}, []), u = e[0], a = e[1];
	return u.value ? a.peek() : a.value;
}
q.displayName = "ReactiveTextNode";
Object.defineProperties(l.prototype, {
	constructor: {
		configurable: !0,
		value: k$2($, null).constructor
	},
	type: {
		configurable: !0,
		value: q
	},
	props: {
		configurable: !0,
		get: function() {
			var n = this;
			return { data: { get value() {
				return n.value;
			} } };
		}
	},
	__b: {
		configurable: !0,
		value: 1
	}
});
k("__b", function(n, i) {
	A();
	y = void 0;
	if ("string" == typeof i.type) {
		var r, t = i.props;
		for (var o in t) if ("children" !== o) {
			var f = t[o];
			if (f instanceof l) {
				if (!r) i.__np = r = {};
				r[o] = f;
				t[o] = f.peek();
			}
		}
	}
	n(i);
});
k("__r", function(n, r) {
	n(r);
	if (r.type !== $) {
		A();
		var t, o = r.__c;
		if (o) {
			o.__$f &= -2;
			if (void 0 === (t = o.__$u)) o.__$u = t = function(n, i) {
				var r;
				x(function() {
					r = this;
				}, { name: i });
				r.c = n;
				return r;
			}(function(n) {
				return function() {
					var i;
					if (b) null == (i = this.y) || i.call(this);
					n.__$f |= 1;
					n.setState({});
				};
			}(o), "function" == typeof r.type ? r.type.displayName || r.type.name : "");
		}
		y = o;
		A(t);
	}
});
k("__e", function(n, i, r, t) {
	A();
	y = void 0;
	n(i, r, t);
});
k("diffed", function(n, i) {
	A();
	y = void 0;
	var r;
	if ("string" == typeof i.type && (r = i.__e)) {
		var t = i.__np, o = i.props, f = r.U;
		if (f) for (var e in f) {
			var u = f[e];
			if (!(void 0 === u || t && e in t)) {
				u.d();
				f[e] = void 0;
			}
		}
		if (t) {
			if (!f) {
				f = {};
				r.U = f;
			}
			for (var a in t) {
				var c = f[a], v = t[a];
				if (void 0 === c) {
					c = S$1(r, a, v, o);
					f[a] = c;
				} else c.o(v, o);
			}
		}
	}
	n(i);
});
function S$1(n, i, r, t) {
	var o = i in n && void 0 === n.ownerSVGElement, f = y$1(r);
	return {
		o: function(n, i) {
			f.value = n;
			t = i;
		},
		d: x(function() {
			this.N = C;
			var r = f.value.value;
			if (t[i] !== r) {
				t[i] = r;
				if (o) n[i] = r;
				else if (null != r && (!1 !== r || "-" === i[4])) n.setAttribute(i, r);
				else n.removeAttribute(i);
			}
		})
	};
}
k("unmount", function(n, i) {
	if ("string" == typeof i.type) {
		var r = i.__e;
		if (r) {
			var t = r.U;
			if (t) {
				r.U = void 0;
				for (var o in t) {
					var f = t[o];
					if (f) f.d();
				}
			}
		}
		var e = i.__np;
		if (e) {
			var u = i.props;
			for (var a in e) u[a] = e[a];
		}
		i.__np = void 0;
	} else {
		var c = i.__c;
		if (c) {
			c.__$f |= 8;
			var v = c.__$u;
			if (v) {
				c.__$u = void 0;
				v.d();
			}
			var s = c.__$m;
			if (s) {
				c.__$m = void 0;
				var l;
				while (l = s.pop()) if (l[Symbol.dispose]) l[Symbol.dispose]();
			}
		}
	}
	n(i);
});
k("__k", function(n) {
	return f$1(n);
});
k("__h", function(n, i, r, t) {
	if (t < 3) i.__$f |= 2;
	n(i, r, t);
});
x$2.prototype.shouldComponentUpdate = function(n, i) {
	if (this.__R) return !0;
	var r = this.__$u, t = r && void 0 !== r.s;
	for (var o in i) return !0;
	if (this.__f || "boolean" == typeof this.u && !0 === this.u) {
		var f = 2 & this.__$f;
		if (!(t || f || 4 & this.__$f)) return !0;
		if (1 & this.__$f) return !0;
	} else {
		if (!(t || 4 & this.__$f)) return !0;
		if (3 & this.__$f) return !0;
	}
	for (var e in n) if ("__source" !== e && n[e] !== this.props[e]) return !0;
	for (var u in this.props) if (!(u in n)) return !0;
	return !1;
};
function useSignal(n, i) {
	return A$1(function() {
		return y$1(n, i);
	}, []);
}
function useComputed(n, i) {
	var r = _$3(n);
	r.current = n;
	y.__$f |= 4;
	return A$1(function() {
		return p(function() {
			return r.current();
		}, i);
	}, []);
}
var F$1 = function(n) {
	queueMicrotask(function() {
		queueMicrotask(n);
	});
};
function j$1() {
	n(function() {
		var n;
		while (n = w.shift()) m.call(n);
	});
}
function C() {
	if (1 === w.push(this)) (n$1.requestAnimationFrame || F$1)(j$1);
}
var f = Symbol.for("pv");
var o = 0;
function a(t, e, n, u, a, i) {
	e || (e = {});
	var c, l, p = e;
	if ("ref" in p && "function" != typeof t) for (l in p = {}, e) "ref" == l ? c = e[l] : p[l] = e[l];
	var s = {
		type: t,
		props: p,
		key: n,
		ref: c,
		__k: null,
		__: null,
		__b: 0,
		__e: null,
		__c: null,
		constructor: f,
		__v: --o,
		__i: -1,
		__u: 0
	};
	return (a || i) && (s.__source = a, s.__self = i), n$1.vnode && n$1.vnode(s), s;
}
function ne() {
	return {
		async: !1,
		breaks: !1,
		extensions: null,
		gfm: !0,
		hooks: null,
		pedantic: !1,
		renderer: null,
		silent: !1,
		tokenizer: null,
		walkTokens: null
	};
}
var E = ne();
function Se(a) {
	E = a;
}
var J = { exec: () => null };
function V(a) {
	let e = [];
	return (t) => {
		let n = Math.max(0, Math.min(3, t - 1)), r = e[n];
		return r || (r = a(n), e[n] = r), r;
	};
}
function g(a, e = "") {
	let t = typeof a == "string" ? a : a.source, n = {
		replace: (r, s) => {
			let i = typeof s == "string" ? s : s.source;
			return i = i.replace(O.caret, "$1"), t = t.replace(r, i), n;
		},
		getRegex: () => new RegExp(t, e)
	};
	return n;
}
var _e = ((a = "") => {
	try {
		return !!new RegExp("(?<=1)(?<!1)" + a);
	} catch {
		return !1;
	}
})();
var Ve = "^ *([^\\n ].*)\\n {0,3}((?:\\| *)?:?-+:? *(?:\\| *:?-+:? *)*(?:\\| *)?)";
var O = {
	codeRemoveIndent: /^(?: {0,3}\t| {1,4})/gm,
	listInterruptsParagraph: /^ {0,3}(?:[*+-]|0{0,8}1[.)])[ \t]+[^ \t\n]/,
	indentCodeCompensation: /^( {1,3})(?:`{3}|~{3})/,
	beginningSpace: /^[ \t]{1,3}/,
	endingHash: /#$/,
	startingSpaceChar: /^ /,
	endingSpaceChar: / $/,
	endingSpaceTabChar: /[ \t]$/,
	nonSpaceChar: /[^ ]/,
	newLineCharGlobal: /\n/g,
	tabCharGlobal: /\t/g,
	leadingSpaceTab: /^[ \t]+/,
	leadingSpaceTabGlobal: /^[ \t]+/gm,
	multipleSpaceGlobal: /\s+/g,
	multipleSpaceTabGlobal: /[ \t\r\n]+/g,
	blankLine: /^[ \t]*$/,
	doubleBlankLine: /\n[ \t]*\n[ \t]*$/,
	textIndentedContinuation: /^(?:\n(?: {4}| {0,3}\t)[ \t]*[^ \t\n][^\n]*)+/,
	blockquoteStart: /^ {0,3}>/,
	blockquoteSetextReplace: /\n {0,3}((?:=+|-+)[ \t]*)(?=\n|$)/g,
	blockquoteSetextReplace2: /^ {0,3}>[ \t]?/gm,
	blockquoteMarkerWhitespace: /^( {0,3}>)(\t[ \t]*)/gm,
	blockquoteFenceOpen: /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/,
	blockquoteFenceClose: /^ {0,3}(`{3,}|~{3,})[ \t]*$/,
	blockquoteListItemStart: /^ {0,3}(?:[*+-]|\d{1,9}[.)])(?:[ \t]|$)/,
	nestedBlockMarker: /^ {0,3}(?:(?:[*+-]|\d{1,9}[.)])(?: |$)|> ?)/,
	listSetextUnderline: /^ {0,3}(?:=+|-+)[ \t]*$/,
	setextContinuationIndent: /\n[ \t]+/g,
	listReplaceNesting: /^ {1,4}(?=( {4})*[^ ])/g,
	listIsTask: /^\[[ xX]\][ \t]+\S/,
	listReplaceTask: /^\[[ xX]\][ \t]+/,
	listTaskCheckbox: /\[[ xX]\]/,
	anyLine: /\n.*\n/,
	hrefBrackets: /^<(.*)>$/,
	tableHeader: new RegExp(Ve + "(?:\\n|$)"),
	tableDelimiter: /[:|]/,
	tableContent: /[^ \t\r\n]/,
	tableAlignChars: /^\||\| *$/g,
	tableRowBlankLine: /\n[ \t]*$/,
	tableAlignRight: /^ *-+: *$/,
	tableAlignCenter: /^ *:-+: *$/,
	tableAlignLeft: /^ *:-+ *$/,
	startATag: /^<a /i,
	endATag: /^<\/a>/i,
	startPreScriptTag: /^<(pre|code|kbd|script)(\s|>)/i,
	endPreScriptTag: /^<\/(pre|code|kbd|script)(\s|>)/i,
	startAngleBracket: /^</,
	endAngleBracket: />$/,
	pedanticHrefTitle: /^([^'"]*[^\s])\s+(['"])(.*)\2/,
	unicodeAlphaNumeric: /[\p{L}\p{N}]/u,
	numericCharacterReference: /&#(?:(\d{1,7})|[Xx]([A-Fa-f0-9]{1,6}));/,
	numericCharacterReferenceOrAmpersand: /&#(?:(\d{1,7})|[Xx]([A-Fa-f0-9]{1,6}));|&(?!(#\d{1,7}|#[Xx][a-fA-F0-9]{1,6}|\w+);)/g,
	escapeTest: /[&<>"']/,
	escapeReplace: /[&<>"']/g,
	escapeTestNoEncode: /[<>"']|&(?!(#\d{1,7}|#[Xx][a-fA-F0-9]{1,6}|\w+);)/,
	escapeReplaceNoEncode: /[<>"']|&(?!(#\d{1,7}|#[Xx][a-fA-F0-9]{1,6}|\w+);)/g,
	caret: /(^|[^\[])\^/g,
	percentDecode: /%25/g,
	findPipe: /\|/g,
	splitPipe: / \|/,
	slashPipe: /\\\|/g,
	carriageReturn: /\r\n|\r/g,
	spaceLine: /^ +$/gm,
	notSpaceStart: /^\S*/,
	endingNewline: /\n$/,
	listItemRegex: (a) => new RegExp(`^( {0,3}${a})((?:[	 ][^\\n]*)?(?:\\n|$))`),
	nextBulletRegex: V((a) => new RegExp(`^ {0,${a}}(?:[*+-]|\\d{1,9}[.)])((?:[ 	][^\\n]*)?(?:\\n|$))`)),
	hrRegex: V((a) => new RegExp(`^ {0,${a}}((?:-[ 	]*){3,}|(?:_[ 	]*){3,}|(?:\\*[ 	]*){3,})(?:\\n+|$)`)),
	fencesBeginRegex: V((a) => new RegExp(`^ {0,${a}}(?:\`{3,}(?=[^\`\\n]*(?:\\n|$))|~~~)`)),
	headingBeginRegex: V((a) => new RegExp(`^ {0,${a}}#{1,6}(?:[ \\t\\n]|$)`)),
	pedanticHeadingBeginRegex: V((a) => new RegExp(`^ {0,${a}}#`)),
	htmlBeginRegex: V((a) => new RegExp(`^ {0,${a}}(?:</?(?:${$e})(?:[ \\t]+|\\n|$|/?>)|<(?:(?:script|pre|style|textarea)(?:[\\s>]|$)|!--)|<\\?|<![A-Za-z]|<!\\[CDATA\\[)`, "i")),
	blockquoteBeginRegex: V((a) => new RegExp(`^ {0,${a}}>`)),
	nestedContainerMarkers: /^(?: {0,3}(?:(?:[*+-]|\d{1,9}[.)])[ \t]+|>[ \t]?))+/,
	listTextInterrupt: /^(?:[><]|#{1,6}(?:[ \t]|$)|```|~~~|(?:[*+-]|\d{1,9}[.)])(?:[ \t]|$)|(?:=+|-+)[ \t]*$|(?:[-*_][ \t]*){3,}$)|\|/
};
var Tt = /^(?:[ \t]*(?:\n|$))+/;
var wt = /^((?: {4}| {0,3}\t)[^\n]+(?:\n(?:[ \t]*(?:\n|$))*)?)+/;
var Pt = /^ {0,3}(`{3,}(?=[^`\n]*(?:\n|$))|~{3,})([^\n]*)(?:\n|$)(?:|([\s\S]*?)(?:\n|$))(?: {0,3}(?:(?=`)\1`*|(?=~)\1~*)[ \t]*(?=\n|$)|$)/;
var ce = /^ {0,3}((?:-[\t ]*){3,}|(?:_[ \t]*){3,}|(?:\*[ \t]*){3,})(?:\n+|$)/;
var yt = /^ {0,3}(#{1,6})(?=[ \t\n]|$)(.*)(?:\n+|$)/;
var he = / {0,3}#{1,6}(?:[ \t\n]|$)/;
var Ce = / {0,3}(?:[*+-]|\d{1,9}[.)])/;
var $e = "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|legend|li|link|main|menu|menuitem|meta|nav|noframes|ol|optgroup|option|p|param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul";
var de = g(" {0,3}(?:</?(?:tag)(?:[ \\t]+|\\n|/?>)|<(?:(?:script|pre|style|textarea)(?:[\\s>]|$)|!--)|<\\?|<![A-Za-z]|<!\\[CDATA\\[)").replace("tag", $e).getRegex();
var Je = /^(?!bull |blockCode|fences|blockquote|heading|html|table)((?:.|\n(?![ \t]*\n|listInterrupt|fences|blockquote|heading|hr|html|table))+?)\n {0,3}(=+|-+)[ \t]*(?:\n+|$)/;
var Ye = (a, e = O.listInterruptsParagraph) => g(Je).replace("listInterrupt", e).replace(/bull/g, Ce).replace(/blockCode/g, /(?: {4}| {0,3}\t)/).replace(/fences/g, / {0,3}(?:`{3,}(?=[^`\n]*(?:\n|$))|~{3,})/).replace(/blockquote/g, / {0,3}>/).replace(/heading/g, a).replace(/hr/g, / {0,3}(?:(?:-[\t ]*){3,}|(?:_[ \t]*){3,}|(?:\*[ \t]*){3,})(?:\n+|$)/).replace(/\|table/g, "").replace(/html/g, de).getRegex();
var Qe = Ye(he);
var Ue = g(Je).replace("listInterrupt", O.listInterruptsParagraph).replace(/bull/g, Ce).replace(/blockCode/g, /(?: {4}| {0,3}\t)/).replace(/fences/g, / {0,3}(?:`{3,}(?=[^`\n]*(?:\n|$))|~{3,})/).replace(/blockquote/g, / {0,3}>/).replace(/heading/g, he).replace(/hr/g, / {0,3}(?:(?:-[\t ]*){3,}|(?:_[ \t]*){3,}|(?:\*[ \t]*){3,})(?:\n+|$)/).replace(/table/g, / {0,3}\|?(?:[:\- ]*\|)+[\:\- ]*\n/).replace(/html/g, de).getRegex();
var Le = /^([^\n]+(?:\n(?!hr|heading|lheading|blockquote|fences|list|html|table|[ \t]+\n)[^\n]+)*)/;
var St = /^[^\n]+/;
var Ae = /(?!\s*\])(?:\\[\s\S]|[^\[\]\\\n]|\n(?![ \t]*\n))+/;
var _t = g(/^ {0,3}\[(label)\]: *(?:\n[ \t]*)?([^<\s][^\s]*|<(?:\\.|[^\n<>\\])*>)(?:(?: +(?:\n[ \t]*)?| *\n[ \t]*)(title))? *(?:\n+|$)/).replace("label", Ae).replace("title", /(?:"(?:\\[^\n]|\\(?=\n)|[^"\\\n]|\n(?![ \t]*\n))*"|'(?:\\[^\n]|\\(?=\n)|[^'\\\n]|\n(?![ \t]*\n))*'|\((?:\\[^\n]|\\(?=\n)|[^()\\\n]|\n(?![ \t]*\n))*\))/).getRegex();
var It = g(/^(bull)([ \t][^\n]*?)?(?:\n|$)/).replace(/bull/g, Ce).getRegex();
var Ee = /<!--(?:-?>|[\s\S]*?(?:-->|$))/;
var Ct = g("^ {0,3}(?:<(script|pre|style|textarea)(?:[\\s>]|$)[\\s\\S]*?(?:</(?:script|pre|style|textarea)>[^\\n]*\\n*|$)|comment[^\\n]*(\\n+|$)|<(?=\\?)[\\s\\S]*?(?:\\?>[^\\n]*\\n*|$)|<![A-Z][\\s\\S]*?(?:>[^\\n]*\\n*|$)|<!\\[CDATA\\[[\\s\\S]*?(?:\\]\\]>[^\\n]*\\n*|$)|</?(tag)(?:[ \\t]+|\\n|/?>|$)[\\s\\S]*?(?:(?:\\n[ 	]*)+\\n|$)|<(?!(?:script|pre|style|textarea)(?![a-z0-9-]))([a-z][a-z0-9-]*)(?:attribute)*?[ \\t]*/?>(?=[ \\t]*(?:\\n|$))[\\s\\S]*?(?:(?:\\n[ 	]*)+\\n|$)|</[a-z][a-z0-9-]*[ \\t]*>(?=[ \\t]*(?:\\n|$))[\\s\\S]*?(?:(?:\\n[ 	]*)+\\n|$))", "i").replace("comment", Ee).replace("tag", $e).replace("attribute", /[ \t]+[a-zA-Z:_][\w.:-]*(?:[ \t]*=[ \t]*"[^"\n]*"|[ \t]*=[ \t]*'[^'\n]*'|[ \t]*=[ \t]*[^\s"'=<>`]+)?/).getRegex();
var ze = (a, e = he) => g(Le).replace("hr", ce).replace("heading", e).replace("|lheading", "").replace("|table", "").replace("blockquote", " {0,3}>").replace("fences", " {0,3}(?:`{3,}(?=[^`\\n]*(?:\\n|$))|~~~)[^\\n]*(?:\\n|$)").replace("list", a).replace("html", de).getRegex();
var $t = ze(O.listInterruptsParagraph);
var Me = / {0,3}(?:[*+-]|\d{1,9}[.)])(?:[ \t]|\n|$)/;
var Lt = ze(Me);
var Ke = / {0,3}> ?(?:(?!blank)(paragraph)|[^\n]*)(?:\n|$)/;
var et = (a) => g(/^(first)(?:next)*/).replace("first", g(Ke).replace("blank", /[ \t]*(?:\n|$)| {4}/).getRegex()).replace("next", g(Ke).replace("blank", /[ \t]*(?:\n|$)/).getRegex()).replace(/paragraph/g, a).getRegex();
var Be = {
	blockquote: et(Lt),
	code: wt,
	def: _t,
	fences: Pt,
	heading: yt,
	hr: ce,
	html: Ct,
	lheading: Qe,
	lheadingAfterDef: g(Qe).replace("(?: {4}| {0,3}\\t)|", "").getRegex(),
	list: It,
	newline: Tt,
	paragraph: $t,
	table: J,
	text: St
};
var Et = g(Ve + "(?:\\n((?:(?! *\\n|hr|heading|blockquote|code|fences|list|html).*(?:\\n|$))*)\\n*|$)").replace("hr", ce).replace("heading", he).replace("blockquote", " {0,3}>").replace("code", "(?: {4}| {0,3}	)[^\\n]").replace("fences", " {0,3}(?:`{3,}(?=[^`\\n]*(?:\\n|$))|~~~)[^\\n]*(?:\\n|$)").replace("list", Me).replace("html", de).getRegex();
var zt = {
	...Be,
	lheading: Ue,
	lheadingAfterDef: g(Ue).replace("(?: {4}| {0,3}\\t)|", "").getRegex(),
	table: Et,
	paragraph: g(Le).replace("hr", ce).replace("heading", he).replace("|lheading", "").replace("table", O.tableHeader).replace("blockquote", " {0,3}>").replace("fences", " {0,3}(?:`{3,}(?=[^`\\n]*(?:\\n|$))|~~~)[^\\n]*(?:\\n|$)").replace("list", O.listInterruptsParagraph).replace("html", de).getRegex()
};
var tt = / {0,3}#{1,6}(?:\s|$)/;
var Mt = Ye(tt, /bull /);
var Bt = {
	...Be,
	blockquote: et(ze(Me, tt)),
	html: g(`^ *(?:comment(?: *\\n|\\s*$)|<(tag)[\\s\\S]+?</\\1>(?: *\\n{2,}|\\s*$)|<tag(?:"[^"]*"|'[^']*'|\\s[^'"/>\\s]*)*?/?>(?: *\\n{2,}|\\s*$))`).replace("comment", Ee).replace(/tag/g, "(?!(?:a|em|strong|small|s|cite|q|dfn|abbr|data|time|code|var|samp|kbd|sub|sup|i|b|u|mark|ruby|rt|rp|bdi|bdo|span|br|wbr|ins|del|img)\\b)\\w+(?!:|[^\\w\\s@]*@)\\b").getRegex(),
	def: /^ *\[([^\]]+)\]: *<?([^\s>]+)>?(?: +(["(][^\n]+[")]))? *(?:\n+|$)/,
	heading: /^(#{1,6})(.*)(?:\n+|$)/,
	fences: J,
	lheading: /^(.+?)\n {0,3}(=+|-+) *(?:\n+|$)/,
	paragraph: g(Le).replace("hr", ce).replace("heading", ` *#{1,6} *[^
]`).replace("|table", "").replace("blockquote", " {0,3}>").replace("|fences", "").replace("|list", "").replace("|html", "").replace("lheading", Mt).getRegex()
};
var Dt = /^\\([!"#$%&'()*+,\-./:;<=>?@\[\]\\^_`{|}~])/;
var qt = /^(`+)([^`]|[^`][\s\S]*?[^`])\1(?!`)/;
var nt = /^( {2,}|\\)\n(?!\s*$)[ \t]*/;
var Ht = /^(`+|[^`])(?:(?= {2,}\n)|[\s\S]*?(?:(?=[\\<!\[`*_]|\b_|$)|[^ ](?= {2,}\n)))/;
var W = /[\p{P}\p{S}]/u;
var re = /[\s\p{P}\p{S}]/u;
var se = /[^\s\p{P}\p{S}]/u;
var jt = g(/^((?![*_])punctSpace)/, "u").replace(/punctSpace/g, re).getRegex();
var Nt = /[\p{Pi}\p{Ps}"']/u;
var rt = /(?!~)[\p{P}\p{S}]/u;
var Zt = /(?!~)[\s\p{P}\p{S}]/u;
var vt = /(?:[^\s\p{P}\p{S}]|~)/u;
var Wt = g(/link|precode-code|html/, "g").replace("link", /\[(?:[^\[\]`]|(?<a>`+)[^`]+\k<a>(?!`))*?\]\((?:\\[\s\S]|[^\\\(\)]|\((?:\\[\s\S]|[^\\\(\)])*\))*\)/).replace("precode-", _e ? "(?<!`)()" : "(^^|[^`])").replace("code", /(?<b>`+)[^`]+\k<b>(?!`)/).replace("html", /<(?! )(?:[^<>]*?>|(?=[^<>]*<))/).getRegex();
var st = /^(?:\*+(?:((?!\*)punct)|([^\s*]))?)|^_+(?:((?!_)punct)|([^\s_]))?/;
var Ft = g(st, "u").replace(/punct/g, W).getRegex();
var Gt = g(st, "u").replace(/punct/g, rt).getRegex();
var Ut = g(/^(?:\*+(?:((?!\*)(?!openQuote)punct)|([^\s*]))?)|^_+(?:((?!_)(?!openQuote)punct)|([^\s_]))?/, "u").replace(/openQuote/g, Nt).replace(/punct/g, W).getRegex();
var it = "^[^_*]*?__[^_*]*?\\*[^_*]*?(?=__)|[^*]+(?=[^*])|(?!\\*)punct(\\*+)(?=[\\s]|$)|notPunctSpace(\\*+)(?!\\*)(?=punctSpace|$)|(?!\\*)punctSpace(\\*+)(?=notPunctSpace)|[\\s](\\*+)(?!\\*)(?=punct)|(?!\\*)punct(\\*+)(?!\\*)(?=punct)|notPunctSpace(\\*+)(?=notPunctSpace)";
var Kt = g(it, "gu").replace(/notPunctSpace/g, se).replace(/punctSpace/g, re).replace(/punct/g, W).getRegex();
var Xt = g(it, "gu").replace(/\(\?=\[\\s\]\|\$\)/g, "(?=~*(?:[\\s]|$))").replace(/\(\?=punctSpace\|\$\)/g, "(?=~*(?:punctSpace|$))").replace(/\(\?=notPunctSpace\)/g, `(?=~*${se.source})`).replace(/\(\?=punct\)/g, "(?=~*punct)").replace(/notPunctSpace/g, vt).replace(/punctSpace/g, Zt).replace(/punct/g, rt).getRegex();
var Jt = g("^[^_*]*?__[^_*]*?\\*[^_*]*?(?=__)|[^*]+(?=[^*])|(?!\\*)punct(\\*+)(?=[\\s]|$)|notPunctSpace(\\*+)(?!\\*)(?=punctSpace|$)|(?!\\*)[\\s](\\*+)(?=notPunctSpace)|[\\s](\\*+)(?!\\*)(?=punct)|(?!\\*)punct(\\*+)(?!\\*)(?=punct)|(?:(?!\\*)punct|notPunctSpace)(\\*+)(?!\\*)(?=notPunctSpace)", "gu").replace(/notPunctSpace/g, se).replace(/punctSpace/g, re).replace(/punct/g, W).getRegex();
var Yt = g("^[^_*]*?\\*\\*[^_*]*?_[^_*]*?(?=\\*\\*)|[^_]+(?=[^_])|(?!_)punct(_+)(?=[\\s]|$)|notPunctSpace(_+)(?!_)(?=punctSpace|$)|(?!_)punctSpace(_+)(?=notPunctSpace)|[\\s](_+)(?!_)(?=punct)|(?!_)punct(_+)(?!_)(?=punct)", "gu").replace(/notPunctSpace/g, se).replace(/punctSpace/g, re).replace(/punct/g, W).getRegex();
var tn = g("^[^_*]*?\\*\\*[^_*]*?_[^_*]*?(?=\\*\\*)|[^_]+(?=[^_])|(?!_)punct(_+)(?=[\\s]|$)|notPunctSpace(_+)(?!_)(?=punctSpace|$)|(?!_)[\\s](_+)(?=notPunctSpace)|[\\s](_+)(?!_)(?=punct)|(?!_)punct(_+)(?!_)(?=punct)|(?:(?!_)punct|notPunctSpace)(_+)(?!_)(?=notPunctSpace)", "gu").replace(/notPunctSpace/g, se).replace(/punctSpace/g, re).replace(/punct/g, W).getRegex();
var nn = g(/^~~?(?:((?!~)punct)|[^\s~])/, "u").replace(/punct/g, W).getRegex();
var sn = g("^[^~]+(?=[^~])|(?!~)punct(~~?)(?=[\\s]|$)|notPunctSpace(~~?)(?!~)(?=punctSpace|$)|(?!~)punctSpace(~~?)(?=notPunctSpace)|[\\s](~~?)(?!~)(?=punct)|(?!~)punct(~~?)(?!~)(?=punct)|notPunctSpace(~~?)(?=notPunctSpace)", "gu").replace(/notPunctSpace/g, se).replace(/punctSpace/g, re).replace(/punct/g, W).getRegex();
var on = /\\([!"#$%&'()*+,\-./:;<=>?@\[\]\\^_`{|}~])/g;
var an = g(/(`+)(?:[^`]|[^`][\s\S]*?[^`])\1(?!`)|`+|\\(punct)/, "gu").replace(/punct/g, W).getRegex();
var ln = g(/^<(scheme:[^ \x00-\x1f<>]*|email)>/).replace("scheme", /[a-zA-Z][a-zA-Z0-9+.-]{1,31}/).replace("email", /[a-zA-Z0-9.!#$%&'*+/=?^_`{|}~-]+(@)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?(?:\.[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?)+(?![-_])/).getRegex();
var un = g(Ee).replace("(?:-->|$)", "-->").getRegex();
var pn = g("^comment|^</[a-zA-Z][a-zA-Z0-9-]*\\s*>|^<[a-zA-Z][a-zA-Z0-9-]*(?:attribute)*?\\s*/?>|^<\\?[\\s\\S]*?\\?>|^<![a-zA-Z]+\\s[\\s\\S]*?>|^<!\\[CDATA\\[[\\s\\S]*?\\]\\]>").replace("comment", un).replace("attribute", /\s+[a-zA-Z:_][\w.:-]*(?:\s*=\s*"[^"]*"|\s*=\s*'[^']*'|\s*=\s*[^\s"'=<>`]+)?/).getRegex();
var ot = /\[(?:\\[\s\S]|[^\[\]\\])*\]/;
var ke = g(/(?:\[(?:brackets|\\[\s\S]|[^\[\]\\])*\]|\\[\s\S]|`+(?!`)[^`]*?`+(?!`)|``+(?=\])|[^\[\]\\`])*?/).replace("brackets", ot).getRegex();
var xe = /\\[^ \t\n\x00-\x1f]|\\(?=[ \t\n])|[^ \t\n\x00-\x1f\\()]/;
var cn = g(/\((?:char)*\)/).replace("char", xe).getRegex();
var hn = g(/\((?:char|p1)*\)/).replace("char", xe).replace("p1", cn).getRegex();
var dn = g(/\((?:char|p2)*\)/).replace("char", xe).replace("p2", hn).getRegex();
var gn = g(/(?!<)(?:char|p3)+/).replace("char", xe).replace("p3", dn).getRegex();
var fn = g(/^!?\[(label)\]\([ \t\n]*(href)(?:(?:[ \t]+(?:\n[ \t]*)?|\n[ \t]*)(title))?[ \t\n]*\)/).replace("label", ke).replace("href", g(/<(?:\\.|[^\n<>\\])*>|bareHref|(?=\))/).replace("bareHref", gn).getRegex()).replace("title", /"(?:\\[\s\S]|[^"\\])*"|'(?:\\[\s\S]|[^'\\])*'|\((?:\\[\s\S]|[^()\\])*\)/).getRegex();
var kn = g(/^!?\[(label)\]\[(ref)\]/).replace("label", ke).replace("ref", Ae).getRegex();
var xn = g(/^!?\[(ref)\](?:\[\])?/).replace("ref", Ae).getRegex();
var Xe = /(?!\s*\])(?:\\[\s\S]|[^\[\]\\]){1,999}/;
var mn = g(/(?:[^\[\]\\`]*(?:\[(?:brackets|\\[\s\S]|[^\[\]\\])*\]|\\[\s\S]|`+(?!`)[^`]*?`+(?!`)|``+(?=\]))){0,999}?[^\[\]\\`]*?/).replace("brackets", ot).getRegex();
var bn = g("reflink|nolink(?!\\()", "g").replace("reflink", g(/^!?\[(label)\]\[(ref)\]/).replace("label", mn).replace("ref", Xe).getRegex()).replace("nolink", g(/^!?\[(ref)\](?:\[\])?/).replace("ref", Xe).getRegex()).getRegex();
var De = /[hH][tT][tT][pP][sS]?|[fF][tT][pP]/;
var at = /[a-zA-Z0-9-_]+(?:\.[a-zA-Z0-9-_]*[a-zA-Z0-9])+(?![\w-])/;
var lt = g(/[A-Za-z0-9._+-]+@domain/).replace("domain", at).getRegex();
var Rn = g(/(?:mailto:email|xmpp:email(?:\/[A-Za-z0-9@.]+)?)/).replace(/email/g, lt).getRegex();
var qe = {
	_backpedal: J,
	anyPunctuation: on,
	anyPunctuationOutsideCode: an,
	autolink: ln,
	blockSkip: Wt,
	br: nt,
	code: qt,
	del: J,
	delLDelim: J,
	delRDelim: J,
	emStrongLDelim: Ft,
	emStrongRDelimAst: Kt,
	emStrongRDelimUnd: Yt,
	escape: Dt,
	link: fn,
	nolink: xn,
	punctuation: jt,
	reflink: kn,
	reflinkSearch: bn,
	tag: pn,
	text: Ht,
	url: J
};
var On = {
	...qe,
	emStrongLDelim: Ut,
	emStrongRDelimAst: Jt,
	emStrongRDelimUnd: tn,
	link: g(/^!?\[(label)\]\((.*?)\)/).replace("label", ke).getRegex(),
	reflink: g(/^!?\[(label)\]\s*\[([^\]]*)\]/).replace("label", ke).getRegex()
};
function ut(a) {
	return g(/^(?:emailHead[^a-zA-Z0-9](?=emailProtocol)|(`+|~+|[^`~])(?:(?=[`~])|(?= {2,}\n)|emailAhead[\s\S]*?(?:(?=[\\<!\[`*~_]|\b_|protocolStart(?:protocol):\/\/|wwwStart|$)|[^ ](?= {2,}\n)|[^a-zA-Z0-9](?=emailProtocol)emailTail)))/).replace("emailHead", a ? /[A-Za-z0-9.+-]+(?=@)|/ : "").replace("emailAhead", a ? /(?=[a-zA-Z0-9.!#$%&'*+\/=?_`{\|}~-]+@)|/ : "").replace("emailTail", a ? /|[^a-zA-Z0-9.!#$%&'*+\/=?_`{\|}~-](?=[a-zA-Z0-9.!#$%&'*+\/=?_`{\|}~-]+@)/ : "").replace("protocolStart", _e ? "(?<![a-zA-Z])" : "").replace("protocol", De).replace(/emailProtocol/g, /(?:mailto|xmpp):/).replace("wwwStart", _e ? "(?<![^\\s*_~(])www\\." : "www\\.").getRegex();
}
function pt(a) {
	return g(a).replace("\\b_", "\\b_| {2,}\\n").replace(/\{2,\}/g, "*").getRegex();
}
var pe = {
	...qe,
	emStrongRDelimAst: Xt,
	emStrongLDelim: Gt,
	delLDelim: nn,
	delRDelim: sn,
	url: g(/^emailProtocol|^((?:protocol):\/\/|www\.)(?:[a-zA-Z0-9\-]+\.?)+[^\s<]*|^email/).replace("emailProtocol", Rn).replace("protocol", De).replace("email", g(lt).replace("@", "(@)").getRegex()).getRegex(),
	_backpedal: /(?:[^?!.,:;*_'"~()&]+|\([^)]*\)|&(?![a-zA-Z0-9]+;$)|[?!.,:;*_'"~)]+(?!$))+/,
	del: /^(~~?)(?=[^\s~])((?:\\[\s\S]|[^\\])*?(?:\\[\s\S]|[^\s~\\]))\1(?=[^~]|$)/,
	text: ut(!0)
};
var ct = {
	...pe,
	br: g(nt).replace("{2,}", "*").getRegex(),
	text: pt(pe.text)
};
var Ie = {
	bare: g(/(^|[^A-Za-z0-9._+-])[A-Za-z0-9._+-]+(?=@domain)/, "g").replace("domain", at).getRegex(),
	urlStart: g(/^(?:(?:protocol):\/\/|www\.[a-zA-Z0-9-]|(?:mailto|xmpp):)/).replace("protocol", De).getRegex(),
	text: ut(!1)
};
var Tn = {
	...Ie,
	text: pt(Ie.text)
};
function ht(a) {
	if (a.url === pe.url) {
		if (a.text === pe.text) return Ie;
		if (a.text === ct.text) return Tn;
	}
}
var ge = {
	normal: Be,
	gfm: zt,
	pedantic: Bt
};
var ie = {
	normal: qe,
	gfm: pe,
	breaks: ct,
	pedantic: On
};
var wn = {
	"&": "&amp;",
	"<": "&lt;",
	">": "&gt;",
	"\"": "&quot;",
	"'": "&#39;"
};
var dt = (a) => wn[a];
function S(a, e) {
	if (e) {
		if (O.escapeTest.test(a)) return a.replace(O.escapeReplace, dt);
	} else if (O.escapeTestNoEncode.test(a)) return a.replace(O.escapeReplaceNoEncode, dt);
	return a;
}
function ft(a) {
	return O.numericCharacterReference.test(a) ? a.replace(O.numericCharacterReferenceOrAmpersand, (e, t, n) => {
		if (t === void 0 && n === void 0) return "&amp;";
		let r = t === void 0 ? Number.parseInt(n, 16) : Number.parseInt(t, 10);
		return r === 0 || r > 1114111 || r >= 55296 && r <= 57343 ? "�" : r === 38 ? "&amp;" : String.fromCodePoint(r);
	}) : a;
}
function He(a) {
	try {
		a = encodeURI(a).replace(O.percentDecode, "%");
	} catch {
		return null;
	}
	return a;
}
function me(a, e) {
	let n = a.replace(O.findPipe, (r, s, i) => {
		let o = !1, l = s;
		for (; --l >= 0 && i[l] === "\\";) o = !o;
		return o ? "|" : " |";
	}).split(O.splitPipe);
	if (O.tableContent.test(n[0]) || n.shift(), n.length > 0 && !O.tableContent.test(n[n.length - 1]) && n.pop(), e) if (n.length > e) n.splice(e);
	else for (; n.length < e;) n.push("");
	for (let r = 0; r < n.length; r++) {
		let s = n[r], i = s.search(O.tableContent);
		if (i === -1) {
			n[r] = "";
			continue;
		}
		let o = s.length;
		for (; !O.tableContent.test(s[o - 1]);) o--;
		n[r] = s.slice(i, o).replace(O.slashPipe, "|");
	}
	return n;
}
function H(a, e, t) {
	let n = a.length;
	if (n === 0) return "";
	let r = 0;
	for (; r < n;) {
		let s = a.charAt(n - r - 1);
		if (s === e && !t) r++;
		else if (s !== e && t) r++;
		else break;
	}
	return a.slice(0, n - r);
}
function be(a) {
	let e = a.length;
	for (; e > 0;) {
		let t = a.charCodeAt(e - 1);
		if (t !== 32 && t !== 9 && t !== 10) break;
		e--;
	}
	return a.slice(0, e);
}
function je(a) {
	let e = a.split(`
`), t = e.length - 1;
	for (; t >= 0 && O.blankLine.test(e[t]);) t--;
	return e.length - t <= 2 ? a : e.slice(0, t + 1).join(`
`);
}
function ae(a, e = !1) {
	let t = e ? O.multipleSpaceGlobal : O.multipleSpaceTabGlobal;
	return a.trim().replace(t, " ").toLowerCase().toUpperCase().toLowerCase();
}
function Ne(a, e) {
	if (a.indexOf(e[0]) === -1 && a.indexOf(e[1]) === -1) return -1;
	let t = 0;
	for (let n = 0; n < a.length; n++) if (a[n] === "\\") n++;
	else if (a[n] === e[0]) t++;
	else if (a[n] === e[1] && (t--, t < 0)) return n;
	return t > 0 ? -2 : -1;
}
var oe = new WeakMap();
function Ze(a) {
	let e = {
		"*": -1,
		_: -1
	}, t = -1, n = a.length;
	for (let r = 0; r < n; r++) {
		let s = a[r];
		if (s !== "*" && s !== "_" && s !== "~") continue;
		let i = r === 0 ? `
` : a[r - 1], o = r + 1;
		for (; o < n && a[o] === s;) o++;
		i !== " " && i !== "	" && i !== `
` && i !== "\r" && i !== "\f" && (s === "~" ? t = r : e[s] = r), r = o - 1;
	}
	return {
		maskedSrc: a,
		lastPossibleEmStrongCloserIndex: e,
		lastPossibleDelCloserIndex: t
	};
}
function kt(a, e) {
	let t = Ze(e), n = oe.get(a);
	n ? n.push(t) : oe.set(a, [t]);
}
function xt(a) {
	let e = oe.get(a);
	e && (e.pop(), e.length === 0 && oe.delete(a));
}
function Re(a, e, t) {
	let n = oe.get(a)?.at(-1);
	return n && n.maskedSrc === e ? n.lastPossibleEmStrongCloserIndex[t] : Ze(e).lastPossibleEmStrongCloserIndex[t];
}
function Oe(a, e) {
	let t = oe.get(a)?.at(-1);
	return t && t.maskedSrc === e ? t.lastPossibleDelCloserIndex : Ze(e).lastPossibleDelCloserIndex;
}
function Y(a, e = 0) {
	let t = e, n = "";
	for (let r of a) if (r === "	") {
		let s = 4 - t % 4;
		n += " ".repeat(s), t += s;
	} else n += r, t++;
	return n;
}
function mt(a) {
	let e, t = !1;
	return a.map((n) => {
		if (t) return n;
		let { depth: r, expanded: s, keptIndent: i, content: o } = Pn(n, e?.depth ?? 1 / 0);
		if (e?.depth !== r && (e = void 0), e) {
			let c = O.blockquoteFenceClose.exec(o)?.[1];
			return !c || c[0] !== e.marker[0] || c.length < e.marker.length ? i : (e = void 0, s);
		}
		if (t = O.blockquoteListItemStart.test(o), t) return n;
		let l = O.blockquoteFenceOpen.exec(o)?.[1];
		return l && (e = {
			marker: l,
			depth: r
		}), s;
	}).join(`
`);
}
function Pn(a, e) {
	let t = 0, n = 0, r = 0, s = 0, i = "";
	for (; r < e;) {
		let p = t, u = n;
		for (; a[p] === " " || a[p] === "	";) u += gt(a[p], u), p++;
		if (a[p] !== ">" || u - s > 3) break;
		i += " ".repeat(u - n) + ">", r++, t = p + 1, n = u + 1, s = a[t] === " " || a[t] === "	" ? n + 1 : n;
	}
	if (r === 0) return {
		depth: r,
		expanded: a,
		keptIndent: a,
		content: a
	};
	let o = "", l = "";
	for (; (a[t] === " " || a[t] === "	") && n < s + 4;) {
		let p = gt(a[t], n);
		o += " ".repeat(p), l += n < s && p > 1 ? " ".repeat(p) : a[t], n += p, t++;
	}
	let c = a.slice(t);
	return {
		depth: r,
		expanded: i + o + c,
		keptIndent: i + l + c,
		content: " ".repeat(Math.max(0, n - s)) + c
	};
}
function gt(a, e) {
	return a === "	" ? 4 - e % 4 : 1;
}
function yn(a, e) {
	let t = "";
	for (let n = 0; n < a.length; n++) {
		if (a[n] === "`") {
			let r = e.inline.code.exec(a.slice(n));
			if (r) {
				t += r[0], n += r[0].length - 1;
				continue;
			}
		}
		if (a[n] === "\\" && (a[n + 1] === "[" || a[n + 1] === "]")) {
			t += a[n + 1], n++;
			continue;
		}
		t += a[n];
	}
	return t;
}
function bt(a, e, t, n, r) {
	let s = e.href, i = e.title || null, o = yn(a[1], r), l = a[0].charAt(0) === "!", c = n.state.inLink, p = n.state.linkEmitted, u = n.state.inRawBlock;
	n.state.inLink = !0, n.state.linkEmitted = !1;
	let x = n.inlineTokens(a[1]), b = n.state.linkEmitted;
	if (n.state.linkEmitted = p, n.state.inLink = c, !l) {
		if (b) {
			n.state.inRawBlock = u;
			return;
		}
		n.state.linkEmitted = !0;
	}
	return {
		type: l ? "image" : "link",
		raw: t,
		href: s,
		title: i,
		text: o,
		tokens: x
	};
}
function Sn(a, e, t, n) {
	let r = t.other.indentCodeCompensation.exec(a);
	if (r === null) return e;
	let s = r[1].length;
	return e.split(`
`).map((i) => {
		let o = t.other.beginningSpace.exec(i);
		if (o === null) return i;
		let [l] = o, c = l.indexOf("	");
		if (c !== -1 && c < s) {
			if (n) return " ".repeat(4 - s) + i.slice(c + 1);
			if (a[s] === "~") return i;
		}
		return i.slice(Math.min(l.length, s));
	}).join(`
`);
}
function _n(a, e, t) {
	if (a === "?") return a;
	if (a) {
		let r = t.other.blockquoteFenceClose.exec(e);
		return r && r[1][0] === a[0] && r[1].length >= a.length ? "" : a;
	}
	let n = 0;
	for (; n < 3 && e[n] === " ";) n++;
	return e[n] === "<" || t.other.blockquoteStart.test(e) || t.other.blockquoteListItemStart.test(e) ? "?" : e[n] !== "`" && e[n] !== "~" ? "" : t.other.blockquoteFenceOpen.exec(e)?.[1] ?? "";
}
function Rt(a, e, t) {
	let n = a, r;
	for (; !e.test(n) && (r = t.other.nestedBlockMarker.exec(n));) n = n.slice(r[0].length);
	return n;
}
function Ot(a, e, t, n) {
	if (!e.includes("<")) return !1;
	for (let r = 0; r < e.length; r++) {
		if (e[r] === "\\") {
			r++;
			continue;
		}
		if (e[r] === "`") {
			let o = n.inline.code.exec(e.slice(r));
			if (o) {
				r += o[0].length - 1;
				continue;
			}
		}
		if (e[r] !== "<") continue;
		let s = a.slice(t + r), i = n.inline.tag.exec(s) || n.inline.autolink.exec(s);
		if (i) {
			if (i[0].length > e.length - r) return !0;
			r += i[0].length - 1;
		}
	}
	return !1;
}
var L = class {
	options;
	rules;
	lexer;
	constructor(e) {
		this.options = e || E;
	}
	space(e) {
		let t = this.rules.block.newline.exec(e);
		if (t && t[0].length > 0) return {
			type: "space",
			raw: t[0]
		};
	}
	code(e) {
		if (!this.options.pedantic && this.lexer?.state.lastToken?.type === "def") return;
		let t = this.rules.block.code.exec(e);
		if (t) {
			let n = this.options.pedantic ? t[0] : je(t[0]);
			return {
				type: "code",
				raw: n,
				codeBlockStyle: "indented",
				text: n.replace(this.rules.other.codeRemoveIndent, "")
			};
		}
	}
	fences(e) {
		let t = this.rules.block.fences.exec(e);
		if (t) {
			let n = t[0], r = Sn(n, t[3] || "", this.rules, this.lexer.state.top && !this.lexer.state.inBlockquote);
			t[3] !== void 0 && (r === "" || r.endsWith(`
`)) && (r += `
`);
			let s = t[2];
			if (s) {
				let i = 0, o = s.length;
				for (; i < o && (s[i] === " " || s[i] === "	");) i++;
				for (; o > i && (s[o - 1] === " " || s[o - 1] === "	");) o--;
				s = s.slice(i, o).replace(this.rules.inline.anyPunctuation, "$1");
			}
			return {
				type: "code",
				raw: n,
				lang: s,
				text: r
			};
		}
	}
	heading(e) {
		let t = this.rules.block.heading.exec(e);
		if (t) {
			let n = t[2].trim();
			if (this.rules.other.endingHash.test(n)) {
				let r = H(n, "#");
				(this.options.pedantic || !r || this.rules.other.endingSpaceTabChar.test(r)) && (n = r.trim());
			}
			return {
				type: "heading",
				raw: H(t[0], `
`),
				depth: t[1].length,
				text: n,
				tokens: this.lexer.inline(n)
			};
		}
	}
	hr(e) {
		let t = this.rules.block.hr.exec(e);
		if (t) return {
			type: "hr",
			raw: H(t[0], `
`)
		};
	}
	blockquote(e) {
		let t = this.rules.block.blockquote.exec(e);
		if (t) {
			let n = H(t[0], `
`).split(`
`), r = "", s = "", i = [];
			for (; n.length > 0;) {
				let o = !1, l = [], c = 0;
				for (; c < n.length; c++) if (this.rules.other.blockquoteStart.test(n[c])) l.push(n[c]), o = !0;
				else if (!o) l.push(n[c]);
				else break;
				n = n.slice(c);
				let p = l.join(`
`), x = (this.lexer.state.top && !this.lexer.state.inBlockquote && p.includes("	") ? mt(l) : p).replace(this.rules.other.blockquoteMarkerWhitespace, (m, w, T) => T.startsWith(" ") ? w + " " + T.slice(1) : w + Y(T, w.length)).replace(this.rules.other.blockquoteSetextReplace, `
    $1`).replace(this.rules.other.blockquoteSetextReplace2, "");
				r = r ? `${r}
${p}` : p, s = s ? `${s}
${x}` : x;
				let b = this.lexer.state.top, f = this.lexer.state.inBlockquote, k = this.lexer.state.lastToken;
				if (this.lexer.state.top = !0, this.lexer.state.inBlockquote = !0, this.lexer.blockTokens(x, i, !0), this.lexer.state.top = b, this.lexer.state.inBlockquote = f, n.length === 0) break;
				let h = i.length - 1;
				for (; !this.options.pedantic && h >= 0 && i[h].type === "space";) h--;
				let R = i[h], d = i.slice(h + 1).map((m) => m.raw).join("");
				if (R?.type === "code" || R?.type === "heading" || R?.type === "hr" || R?.type === "html" || R?.type === "table") break;
				if (R?.type === "blockquote") {
					let m = R, w = n.join(`
`), T = m.raw + d + `
` + w.replace(this.rules.other.blockquoteSetextReplace2, "");
					this.lexer.state.inBlockquote = !0, this.lexer.state.lastToken = i[h - 1];
					let z = this.blockquote(T);
					this.lexer.state.inBlockquote = f, this.lexer.state.lastToken = k, i.splice(h, i.length - h, z);
					let M = T.slice(z.raw.length), A = M.startsWith(`
`) ? M.slice(1) : M, $ = A ? A.split(`
`).length : 0, q = $ ? n.slice(0, -$) : n;
					if (q.length > 0 && (r = `${r}
${q.join(`
`)}`), s = s.substring(0, s.length - d.length - m.text.length) + z.text, n = n.slice(q.length), n.length > 0 && this.rules.other.blockquoteStart.test(n[0])) continue;
					break;
				} else if (R?.type === "list") {
					let m = R, w = ($) => ($.includes("	") ? $.replace(this.rules.other.blockquoteMarkerWhitespace, (le, G, C) => C.startsWith(" ") ? G + " " + C.slice(1) : G + Y(C, G.length)) : $).replace(this.rules.other.blockquoteSetextReplace2, ""), T = m.raw + d + `
` + w(n.join(`
`));
					this.lexer.state.inBlockquote = !0, this.lexer.state.lastToken = i[h - 1];
					let z = this.list(T);
					this.lexer.state.top = b, this.lexer.state.inBlockquote = f, this.lexer.state.lastToken = k, i.splice(h, i.length - h, z);
					let M = m.raw.length + d.length, A = z.raw.length > M ? T.slice(M + 1, z.raw.length).split(`
`).length : 0;
					if (A > 0) {
						let $ = n.slice(0, A).join(`
`);
						r = `${r}
${$}`, s = `${s}
${w($)}`;
					}
					if (n = n.slice(A), n.length > 0 && !this.rules.other.blockquoteStart.test(n[0])) break;
					continue;
				}
			}
			return {
				type: "blockquote",
				raw: r,
				tokens: i,
				text: s
			};
		}
	}
	list(e) {
		let t = this.rules.block.list.exec(e);
		if (t) {
			if (!this.options.pedantic && this.lexer.state.lastToken?.type === "text" && !this.rules.other.listInterruptsParagraph.test(e)) return;
			let n = e, r = () => n.length - e.length, s = t[1].trim(), i = s.length > 1, o = {
				type: "list",
				raw: "",
				ordered: i,
				start: i ? +s.slice(0, -1) : "",
				loose: !1,
				items: []
			};
			s = i ? `\\d{1,9}\\${s.slice(-1)}` : `\\${s}`, this.options.pedantic && (s = i ? s : "[*+-]");
			let l = this.rules.other.listItemRegex(s), c = !1;
			for (; e;) {
				let b = !1, f = "";
				if (!(t = l.exec(e)) || this.rules.block.hr.test(e)) break;
				let k = r();
				e = e.substring(t[0].length);
				let h = t[2].split(`
`, 1)[0], R = t[1].length, d = this.options.pedantic ? Y(h, R) : h.replace(this.rules.other.leadingSpaceTab, (M) => Y(M, R)), m = e.split(`
`, 1)[0], w = this.rules.other.blankLine.test(d), T = 0;
				if (this.options.pedantic ? (T = 2, f = d.replace(this.rules.other.leadingSpaceTab, "")) : w ? T = R + 1 : (T = d.search(this.rules.other.nonSpaceChar), T = T > 4 ? 1 : T, f = d.slice(T), d = f, T += R), w && this.rules.other.blankLine.test(m)) {
					do
						e = e.substring(m.length + 1), m = e.split(`
`, 1)[0];
					while (e && this.rules.other.blankLine.test(m));
					b = !0;
				}
				if (!b) {
					let M = this.rules.other.nextBulletRegex(T), A = this.rules.other.hrRegex(T), $ = this.rules.other.fencesBeginRegex(T), q = this.options.pedantic ? this.rules.other.pedanticHeadingBeginRegex(T) : this.rules.other.headingBeginRegex(T), le = this.rules.other.htmlBeginRegex(T), G = this.rules.other.blockquoteBeginRegex(T), C = !1, D = this.options.pedantic ? -2 : -1, Q = 0, U = 0, K = "", Te = 0;
					for (; e;) {
						let Fe = e.split(`
`, 1)[0], N;
						if (m = Fe, this.options.pedantic ? (m = m.replace(this.rules.other.listReplaceNesting, "  "), N = m) : N = m.replace(this.rules.other.leadingSpaceTab, (Z) => Y(Z)), $.test(m) || q.test(m) || le.test(m) || G.test(m) || M.test(m) || A.test(m)) break;
						if (N.search(this.rules.other.nonSpaceChar) >= T || this.rules.other.blankLine.test(m)) f += `
` + N.slice(T), C = !1;
						else {
							if (w) break;
							if (!this.options.pedantic && !C && K !== "?") {
								for (let y of f.slice(Te).split(`
`)) K = _n(K, y, this.rules);
								if (Te = f.length + 1, K && K !== "?") break;
							}
							if (D > -2 && U <= f.length) {
								for (let y of f.slice(U).split(`
`)) {
									let te = y.search(this.rules.other.nonSpaceChar);
									if (D >= 0 && te >= 0 && (te >= D + 4 || !this.rules.other.listTextInterrupt.test(y.slice(te)))) continue;
									D = -1;
									let v = y.includes("	") ? y : Rt(y, A, this.rules), ue = v.search(this.rules.other.nonSpaceChar);
									if (ue < 0 || ue > 3) continue;
									let ye = v.slice(ue);
									if (!this.rules.other.listTextInterrupt.test(ye)) D = y.length - ye.length, Q = v === y ? D + 4 : 0;
									else if ("`~<".includes(ye[0])) {
										D = -2;
										break;
									}
								}
								U = f.length + 1;
							}
							let Z = d;
							if (!this.options.pedantic && !f.includes(`
`) && !d.includes("	") && (Z = Rt(d, A, this.rules), this.rules.other.blankLine.test(Z))) break;
							let we = !C && Z.replace(this.rules.other.tabCharGlobal, "    ").search(this.rules.other.nonSpaceChar) >= 4;
							if (!C) {
								if (we && D < 0 || $.test(Z) || q.test(Z) || le.test(Z) || A.test(Z)) break;
								if (!this.options.pedantic) {
									let y = d.replace(this.rules.other.nestedContainerMarkers, "");
									if (this.rules.block.fences.test(y) || this.rules.block.heading.test(y) || this.rules.block.hr.test(y)) break;
								}
							}
							let Ge = !this.options.pedantic && this.rules.other.listSetextUnderline.test(m) && (we || C || !m.includes("	") && this.rules.block.lheading.test(`${d}
${m}`)) ? " ".repeat(we ? Q : D >= 0 && !Q ? 0 : 4) + m.trimStart() : m, Pe = !this.options.pedantic && !C && N.startsWith("    ") ? this.rules.block.list.exec(d) : null;
							if (Pe?.[2]) {
								let y = Pe[1].length, te = Pe[2].replace(this.rules.other.leadingSpaceTab, (ue) => Y(ue, y)), v = te.search(this.rules.other.nonSpaceChar);
								v > 0 && v <= 4 && !this.rules.other.nestedBlockMarker.test(te.slice(v)) && N.search(this.rules.other.nonSpaceChar) >= y + v && this.rules.other.listInterruptsParagraph.test(N.slice(y + v)) && (Ge = `    ${N}`);
							}
							f += `
` + Ge, U = f.length + 1, Te = U, C = !0;
						}
						w = this.rules.other.blankLine.test(m), e = e.substring(Fe.length + 1), d = N.slice(T);
					}
				}
				let z = n.slice(k, r());
				o.loose || (c ? o.loose = !0 : this.rules.other.doubleBlankLine.test(z) && (c = !0)), o.items.push({
					type: "list_item",
					raw: z,
					task: !!this.options.gfm && this.rules.other.listIsTask.test(f),
					loose: !1,
					text: f,
					tokens: []
				});
			}
			let p = o.items.at(-1);
			if (p) p.raw = be(p.raw), p.text = be(p.text);
			else return;
			o.raw = be(n.slice(0, r()));
			let u = [], x = this.lexer.state.top;
			for (let b of o.items) if (this.lexer.state.top = !1, u.push(this.lexer.inlineQueue.length), b.tokens = this.lexer.blockTokens(b.text, []), !o.loose) {
				let f = b.tokens.filter((h) => h.type === "space");
				o.loose = f.length > 0 && f.some((h) => this.rules.other.anyLine.test(h.raw));
			}
			this.lexer.state.top = x;
			for (let b = 0; b < o.items.length; b++) {
				let f = o.items[b], k = f.tokens[0];
				if (f.task && (k?.type === "text" || k?.type === "paragraph")) {
					f.text = f.text.replace(this.rules.other.listReplaceTask, ""), k.raw = k.raw.replace(this.rules.other.listReplaceTask, ""), k.text = k.text.replace(this.rules.other.listReplaceTask, "");
					let h = this.lexer.inlineQueue;
					for (let d = u[b]; d < h.length; d++) if (h[d].tokens === k.tokens) {
						h[d].src = h[d].src.replace(this.rules.other.listReplaceTask, "");
						break;
					}
					let R = this.rules.other.listTaskCheckbox.exec(f.raw);
					if (R) {
						let d = {
							type: "checkbox",
							raw: R[0] + " ",
							checked: R[0] !== "[ ]"
						};
						f.checked = d.checked, o.loose ? k.tokens ? (k.raw = d.raw + k.raw, k.text = d.raw + k.text, k.tokens.unshift(d)) : f.tokens.unshift({
							type: "paragraph",
							raw: d.raw,
							text: d.raw,
							tokens: [d]
						}) : f.tokens.unshift(d);
					}
				} else f.task && (f.task = !1);
			}
			if (o.loose) for (let b of o.items) {
				b.loose = !0;
				for (let f of b.tokens) f.type === "text" && (f.type = "paragraph");
			}
			return o;
		}
	}
	html(e) {
		let t = this.rules.block.html.exec(e);
		if (t) {
			let n = this.lexer.state.lastToken?.type;
			if (!this.options.pedantic && (n === "paragraph" || n === "text") && !this.rules.other.htmlBeginRegex(4).test(e)) return;
			let r = je(t[0]);
			return {
				type: "html",
				block: !0,
				raw: r,
				pre: t[1] === "pre" || t[1] === "script" || t[1] === "style",
				text: r
			};
		}
	}
	def(e) {
		let t = this.rules.block.def.exec(e);
		if (t) {
			if (!this.rules.other.startAngleBracket.test(t[2]) && Ne(t[2], "()") !== -1) return;
			let n = ae(t[1], this.options.pedantic), r = t[2] ? t[2].replace(this.rules.other.hrefBrackets, "$1").replace(this.rules.inline.anyPunctuation, "$1") : "", s = t[3] ? t[3].substring(1, t[3].length - 1).replace(this.rules.inline.anyPunctuation, "$1") : t[3];
			return {
				type: "def",
				tag: n,
				raw: H(t[0], `
`),
				href: r,
				title: s
			};
		}
	}
	table(e) {
		let t, n;
		if (this.options.gfm && !this.options.pedantic) {
			let o = this.rules.other.tableHeader.exec(e);
			if (!o || !this.rules.other.tableDelimiter.test(o[2]) || (t = me(o[1]), n = o[2].replace(this.rules.other.tableAlignChars, "").split("|"), t.length !== n.length)) return;
		}
		let r = this.rules.block.table.exec(e);
		if (!r || !this.rules.other.tableDelimiter.test(r[2])) return;
		t ??= me(r[1]), n ??= r[2].replace(this.rules.other.tableAlignChars, "").split("|");
		let s = this.rules.other.tableContent.test(r[3] ?? "") ? r[3].replace(this.rules.other.tableRowBlankLine, "").split(`
`) : [], i = {
			type: "table",
			raw: H(r[0], `
`),
			header: [],
			align: [],
			rows: []
		};
		if (t.length === n.length) {
			for (let o of n) this.rules.other.tableAlignRight.test(o) ? i.align.push("right") : this.rules.other.tableAlignCenter.test(o) ? i.align.push("center") : this.rules.other.tableAlignLeft.test(o) ? i.align.push("left") : i.align.push(null);
			for (let o = 0; o < t.length; o++) i.header.push({
				text: t[o],
				tokens: this.lexer.inline(t[o]),
				header: !0,
				align: i.align[o]
			});
			for (let o of s) i.rows.push(me(o, i.header.length).map((l, c) => ({
				text: l,
				tokens: this.lexer.inline(l),
				header: !1,
				align: i.align[c]
			})));
			return i;
		}
	}
	lheading(e) {
		let n = (!this.options.pedantic && this.lexer?.state.lastToken?.type === "def" ? this.rules.block.lheadingAfterDef : this.rules.block.lheading).exec(e);
		if (n) {
			let r = n[1].trim();
			return !this.options.pedantic && r.includes(`
`) && (r = r.replace(this.rules.other.setextContinuationIndent, `
`)), {
				type: "heading",
				raw: H(n[0], `
`),
				depth: n[2].charAt(0) === "=" ? 1 : 2,
				text: r,
				tokens: this.lexer.inline(r)
			};
		}
	}
	paragraph(e) {
		let t = this.rules.block.paragraph.exec(e);
		if (t) {
			let n = t[1].charAt(t[1].length - 1) === `
` ? t[1].slice(0, -1) : t[1], r = n.indexOf(`
`) === -1 && n.charCodeAt(0) > 32 ? n : n.replace(this.rules.other.leadingSpaceTabGlobal, "");
			return {
				type: "paragraph",
				raw: t[0],
				text: r,
				tokens: this.lexer.inline(r)
			};
		}
	}
	text(e) {
		let t = this.rules.block.text.exec(e);
		if (t) {
			let n = t[0], r = t[0], s = this.rules.other.textIndentedContinuation.exec(e.slice(n.length));
			return s && (n += s[0], r += s[0].replace(this.rules.other.codeRemoveIndent, "")), {
				type: "text",
				raw: n,
				text: r,
				tokens: this.lexer.inline(r)
			};
		}
	}
	escape(e) {
		if (e.charCodeAt(0) !== 92) return;
		let t = this.rules.inline.escape.exec(e);
		if (t) return {
			type: "escape",
			raw: t[0],
			text: t[1]
		};
	}
	tag(e) {
		if (e.charCodeAt(0) !== 60) return;
		let t = this.rules.inline.tag.exec(e);
		if (t) return !this.lexer.state.inLink && this.rules.other.startATag.test(t[0]) ? this.lexer.state.inLink = !0 : this.lexer.state.inLink && this.rules.other.endATag.test(t[0]) && (this.lexer.state.inLink = !1), !this.lexer.state.inRawBlock && this.rules.other.startPreScriptTag.test(t[0]) ? this.lexer.state.inRawBlock = !0 : this.lexer.state.inRawBlock && this.rules.other.endPreScriptTag.test(t[0]) && (this.lexer.state.inRawBlock = !1), {
			type: "html",
			raw: t[0],
			inLink: this.lexer.state.inLink,
			inRawBlock: this.lexer.state.inRawBlock,
			block: !1,
			text: t[0]
		};
	}
	link(e) {
		if (this.lexer.state.linkParenPossible === !1) return;
		let t = e.charCodeAt(0);
		if (t !== 91 && t !== 33) return;
		let n = this.rules.inline.link.exec(e);
		if (n) {
			let r = n[0].charAt(0) === "!" ? 2 : 1;
			if (!this.options.pedantic && Ot(e, n[1], r, this.rules)) return;
			let s = n[2].trim();
			if (!this.options.pedantic && this.rules.other.startAngleBracket.test(s)) {
				if (!this.rules.other.endAngleBracket.test(s)) return;
				let c = H(s.slice(0, -1), "\\");
				if ((s.length - c.length) % 2 === 0) return;
			} else {
				let c = Ne(n[2], "()");
				if (c === -2) return;
				if (c > -1) {
					let u = (n[0].charAt(0) === "!" ? 5 : 4) + n[1].length + c;
					n[2] = n[2].substring(0, c), n[0] = n[0].substring(0, u).trim(), n[3] = "";
				}
			}
			let i = H(n[0].slice(0, -1), "\\");
			if ((n[0].length - i.length) % 2 === 0) return;
			let o = n[2], l = "";
			if (this.options.pedantic) {
				let c = this.rules.other.pedanticHrefTitle.exec(o);
				c && (o = c[1], l = c[3]);
			} else l = n[3] ? n[3].slice(1, -1) : "";
			return this.options.pedantic && (o = o.trim()), this.rules.other.startAngleBracket.test(o) && (this.options.pedantic && !this.rules.other.endAngleBracket.test(s) ? o = o.slice(1) : o = o.slice(1, -1)), bt(n, {
				href: o && o.replace(this.rules.inline.anyPunctuation, "$1"),
				title: l && l.replace(this.rules.inline.anyPunctuation, "$1")
			}, n[0], this.lexer, this.rules);
		}
	}
	reflink(e, t) {
		let n = e.charCodeAt(0);
		if (n !== 91 && n !== 33) return;
		let r;
		if ((r = this.rules.inline.reflink.exec(e)) || (r = this.rules.inline.nolink.exec(e))) {
			let s = r[0].charAt(0) === "!" ? 2 : 1;
			if (!this.options.pedantic && Ot(e, r[1], s, this.rules)) return;
			let i = t[ae(r[2] || r[1], this.options.pedantic)];
			if (!i) {
				let o = r[0].charAt(0);
				return {
					type: "text",
					raw: o,
					text: o
				};
			}
			return bt(r, i, r[0], this.lexer, this.rules);
		}
	}
	emStrong(e, t, n = "") {
		let r = this.rules.inline.emStrongLDelim.exec(e);
		if (!r || !r[1] && !r[2] && !r[3] && !r[4]) return;
		let s = r[0][0], i = n === s, o = t.length - e.length, l = o;
		for (; !this.options.pedantic && l > 0 && t[l - 1] === s;) l--;
		let c = [...t.slice(Math.max(0, l - 2), l)].at(-1) ?? "", p = c === "*" || c === "_" || this.rules.inline.punctuation.test(c);
		l < o && (n = c);
		let u = l < o ? p : n === "*" || n === "_" || this.rules.inline.punctuation.test(n);
		if (r[4] && this.rules.other.unicodeAlphaNumeric.test(n)) return;
		let x = r[1] || r[3] || "";
		if (!x || !n || u) {
			let b = [...r[0]].length - 1, f, k, h = b, R = 0, d = 0, m = 0, w = 0, T = s === "*" ? "_" : "*", z = o - l + b, M = !this.options.pedantic && !!c.trim() && (!!x || s === "*" && !p);
			if (s !== "*" && s !== "_") return;
			let A = s === "*" ? this.rules.inline.emStrongRDelimAst : this.rules.inline.emStrongRDelimUnd, $ = Re(this, t, s), q = t.length - e.length + b;
			if ($ < q) return;
			t = t.slice(-1 * e.length + b);
			let le = $ - q;
			for (A.lastIndex = 0; (r = A.exec(t)) !== null && !(r.index > le);) {
				if (f = r[1] || r[2] || r[3] || r[4] || r[5] || r[6], !f) continue;
				k = [...f].length;
				let G = k > h - b, C = k <= d && !!((m + k) % 3 || !(m % 3 || k % 3));
				if (C) {
					for (; w < r.index && t[w] !== T;) w++;
					C = w >= r.index;
				}
				if (r[3] || r[4]) {
					h += k;
					continue;
				} else if ((r[5] || r[6] || M && G) && z % 3 && !((z + k) % 3)) {
					if (i && (r[5] || r[6])) break;
					C ? (R -= k, d -= k) : (R += k, !this.options.pedantic && (r[5] || r[6]) && (d += k, m = k));
					continue;
				}
				if (C && h <= k) break;
				if (h -= k, G && (d = 0), h > 0) continue;
				k = Math.min(k, k + h + R);
				let D = [...r[0]][0].length, Q = e.slice(0, b + r.index + D + k);
				if (Math.min(b, k) % 2) {
					let K = Q.slice(1, -1);
					return {
						type: "em",
						raw: Q,
						text: K,
						tokens: this.lexer.inlineTokens(K)
					};
				}
				let U = Q.slice(2, -2);
				return {
					type: "strong",
					raw: Q,
					text: U,
					tokens: this.lexer.inlineTokens(U)
				};
			}
		}
	}
	codespan(e) {
		if (e.charCodeAt(0) !== 96) return;
		let t = this.rules.inline.code.exec(e);
		if (t) {
			let n = t[2].replace(this.rules.other.newLineCharGlobal, " "), r = this.rules.other.nonSpaceChar.test(n), s = this.rules.other.startingSpaceChar.test(n) && this.rules.other.endingSpaceChar.test(n);
			return r && s && (n = n.substring(1, n.length - 1)), {
				type: "codespan",
				raw: t[0],
				text: n
			};
		}
	}
	br(e) {
		let t = e.charCodeAt(0);
		if (t !== 32 && t !== 92 && t !== 10) return;
		let n = this.rules.inline.br.exec(e);
		if (n) return {
			type: "br",
			raw: n[0]
		};
	}
	del(e, t, n = "") {
		if (e.charCodeAt(0) !== 126) return;
		let r = this.rules.inline.delLDelim.exec(e);
		if (!r) return;
		if (!(r[1] || "") || !n || this.rules.inline.punctuation.test(n)) {
			let i = [...r[0]].length - 1, o, l, c = i, p = this.rules.inline.delRDelim, u = Oe(this, t), x = t.length - e.length + i;
			if (u < x) return;
			t = t.slice(-1 * e.length + i);
			let b = u - x;
			for (p.lastIndex = 0; (r = p.exec(t)) !== null && !(r.index > b);) {
				if (o = r[1] || r[2] || r[3] || r[4] || r[5] || r[6], !o || (l = [...o].length, l !== i)) continue;
				if (r[3] || r[4]) {
					c += l;
					continue;
				}
				if (c -= l, c > 0) continue;
				l = Math.min(l, l + c);
				let f = [...r[0]][0].length, k = e.slice(0, i + r.index + f + l), h = k.slice(i, -i);
				return {
					type: "del",
					raw: k,
					text: h,
					tokens: this.lexer.inlineTokens(h)
				};
			}
		}
	}
	autolink(e) {
		if (e.charCodeAt(0) !== 60) return;
		let t = this.rules.inline.autolink.exec(e);
		if (t) {
			let n, r;
			return t[2] === "@" ? (n = t[1], r = "mailto:" + n) : (n = t[1], r = n), {
				type: "link",
				raw: t[0],
				text: n,
				href: r,
				autolink: !0,
				tokens: [{
					type: "text",
					raw: n,
					text: n
				}]
			};
		}
	}
	url(e) {
		let t;
		if (t = this.rules.inline.url.exec(e)) {
			let n, r;
			if (t[2] === "@") n = t[0], r = "mailto:" + n;
			else {
				let s;
				do
					s = t[0], t[0] = this.rules.inline._backpedal.exec(t[0])?.[0] ?? "";
				while (s !== t[0]);
				n = t[0], t[1] === "www." ? r = "http://" + t[0] : r = t[0];
			}
			return {
				type: "link",
				raw: t[0],
				text: n,
				href: r,
				autolink: !0,
				tokens: [{
					type: "text",
					raw: n,
					text: n
				}]
			};
		}
	}
	inlineText(e) {
		return ve(e, this.rules.inline.text, this.lexer.state.inRawBlock);
	}
};
function ve(a, e, t) {
	let n = e.exec(a);
	if (n) return {
		type: "text",
		raw: n[0],
		text: t ? n[0] : ft(n[0]),
		escaped: t
	};
}
var _ = class a {
	tokens;
	options;
	state;
	inlineQueue;
	tokenizer;
	constructor(e) {
		this.tokens = [], this.tokens.links = Object.create(null), this.options = e || E, this.options.tokenizer = this.options.tokenizer || new L(), this.tokenizer = this.options.tokenizer, this.tokenizer.options = this.options, this.tokenizer.lexer = this, this.inlineQueue = [], this.state = {
			inLink: !1,
			inRawBlock: !1,
			linkEmitted: !1,
			linkParenPossible: !0,
			top: !0,
			inBlockquote: !1
		};
		let t = {
			other: O,
			block: ge.normal,
			inline: ie.normal
		};
		this.options.pedantic ? (t.block = ge.pedantic, t.inline = ie.pedantic) : this.options.gfm && (t.block = ge.gfm, this.options.breaks ? t.inline = ie.breaks : t.inline = ie.gfm), this.tokenizer.rules = t;
	}
	static get rules() {
		return {
			block: ge,
			inline: ie
		};
	}
	static lex(e, t) {
		return new a(t).lex(e);
	}
	static lexInline(e, t) {
		let n = new a(t);
		return e.includes("\r") && (e = e.replace(O.carriageReturn, `
`)), n.inlineTokens(e);
	}
	lex(e) {
		e = e.replace(O.carriageReturn, `
`), this.blockTokens(e, this.tokens);
		for (let t = 0; t < this.inlineQueue.length; t++) {
			let n = this.inlineQueue[t];
			this.state.inRawBlock = !1, this.inlineTokens(n.src, n.tokens);
		}
		return this.inlineQueue = [], this.tokens;
	}
	blockTokens(e, t = [], n = !1) {
		this.tokenizer.lexer = this;
		let r = this.state.lastToken;
		this.options.pedantic && (e = e.replace(O.tabCharGlobal, "    ").replace(O.spaceLine, ""));
		let s = 1 / 0, i, o = this.options.gfm && !this.options.pedantic && this.tokenizer.paragraph === L.prototype.paragraph;
		for (; e;) {
			if (e.length < s) s = e.length;
			else {
				this.#r(e.charCodeAt(0));
				break;
			}
			this.state.lastToken = t.at(-1);
			let l;
			if (this.options.extensions?.block?.some((p) => (l = p.call({ lexer: this }, e, t)) ? (e = e.substring(l.raw.length), t.push(l), !0) : !1)) continue;
			if (l = this.tokenizer.space(e)) {
				e = e.substring(l.raw.length);
				let p = t.at(-1);
				l.raw.length === 1 && p !== void 0 ? p.raw += `
` : t.push(l);
				continue;
			}
			if (l = this.tokenizer.code(e)) {
				e = e.substring(l.raw.length);
				let p = t.at(-1);
				p?.type === "paragraph" || p?.type === "text" ? (p.raw += (p.raw.endsWith(`
`) ? "" : `
`) + l.raw, p.text += `
` + l.text, this.inlineQueue.at(-1).src = p.text) : t.push(l);
				continue;
			}
			if (l = this.tokenizer.fences(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.heading(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.hr(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.blockquote(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.list(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.html(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.def(e)) {
				e = e.substring(l.raw.length);
				let p = t.at(-1);
				p?.type === "paragraph" || p?.type === "text" ? (p.raw += (p.raw.endsWith(`
`) ? "" : `
`) + l.raw, p.text += `
` + l.raw, this.inlineQueue.at(-1).src = p.text) : (this.tokens.links[l.tag] || (this.tokens.links[l.tag] = {
					href: l.href,
					title: l.title
				}), t.push(l));
				continue;
			}
			if (l = this.tokenizer.table(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			if (l = this.tokenizer.lheading(e)) {
				e = e.substring(l.raw.length), t.push(l);
				continue;
			}
			let c = e;
			if (this.options.extensions?.startBlock) {
				let p = 1 / 0, u = e.slice(1), x;
				this.options.extensions.startBlock.forEach((b) => {
					x = b.call({ lexer: this }, u), typeof x == "number" && x >= 0 && (p = Math.min(p, x));
				}), p < 1 / 0 && p >= 0 && (c = e.substring(0, p + 1));
			}
			if (this.state.top && (l = this.tokenizer.paragraph(c))) {
				let p = t.at(-1);
				(n || p === i && o) && p?.type === "paragraph" ? (p.raw += (p.raw.endsWith(`
`) ? "" : `
`) + l.raw, p.text += `
` + l.text, this.inlineQueue.pop(), this.inlineQueue.at(-1).src = p.text, i = p) : (t.push(l), i = l), n = c.length !== e.length, e = e.substring(l.raw.length);
				continue;
			}
			if (l = this.tokenizer.text(e)) {
				e = e.substring(l.raw.length);
				let p = t.at(-1);
				p?.type === "text" ? (p.raw += (p.raw.endsWith(`
`) ? "" : `
`) + l.raw, p.text += `
` + l.text, this.inlineQueue.pop(), this.inlineQueue.at(-1).src = p.text) : t.push(l);
				continue;
			}
			if (e) {
				this.#r(e.charCodeAt(0));
				break;
			}
		}
		return this.state.top = !0, this.state.lastToken = r, t;
	}
	inline(e, t = []) {
		return this.inlineQueue.push({
			src: e,
			tokens: t
		}), t;
	}
	#e(e) {
		if (!e.includes("[")) return !1;
		let t = this.tokenizer.rules.inline.link;
		for (let n of e.matchAll(this.tokenizer.rules.inline.blockSkip)) if (t.test(n[0]) && e.charAt(n.index - 1) !== "!") return !0;
		for (let n of e.matchAll(this.tokenizer.rules.inline.reflinkSearch)) {
			let r = n[0], s = r.lastIndexOf("[");
			if (!(r.charAt(0) === "!" || !Object.hasOwn(this.tokens.links, ae(r.slice(s + 1, -1), this.options.pedantic))) && !(s > 1 && this.#e(r.slice(1, s - 1)))) return !0;
		}
		return !1;
	}
	inlineTokens(e, t = []) {
		this.tokenizer.lexer = this;
		let n = this.state.linkParenPossible;
		this.state.linkParenPossible = e.includes(")");
		try {
			return this.#t(e, t);
		} finally {
			this.state.linkParenPossible = n;
		}
	}
	#t(e, t) {
		let n = e.includes("*") || e.includes("_") || e.includes("~"), r = n || this.options.hooks?.emStrongMask || this.tokenizer.emStrong !== L.prototype.emStrong || this.tokenizer.del !== L.prototype.del ? this.#i(e) : e;
		if (!n) return this.#n(e, r, t);
		kt(this.tokenizer, r);
		try {
			return this.#n(e, r, t);
		} finally {
			xt(this.tokenizer);
		}
	}
	#n(e, t, n) {
		let r = this.tokenizer.url === L.prototype.url && this.tokenizer.inlineText === L.prototype.inlineText && ht(this.tokenizer.rules.inline), s = e.length, i = r && e.includes("@") ? e.matchAll(r.bare) : void 0, o = i?.next().value, l = !1, c = "", p = 1 / 0;
		for (; e;) {
			if (e.length < p) p = e.length;
			else {
				this.#r(e.charCodeAt(0));
				break;
			}
			l || (c = ""), l = !1;
			let u;
			if (this.options.extensions?.inline?.some((h) => (u = h.call({ lexer: this }, e, n)) ? (e = e.substring(u.raw.length), n.push(u), !0) : !1)) continue;
			if (u = this.tokenizer.escape(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.tag(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.link(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.reflink(e, this.tokens.links)) {
				e = e.substring(u.raw.length);
				let h = n.at(-1);
				u.type === "text" && h?.type === "text" ? (h.raw += u.raw, h.text += u.text) : n.push(u);
				continue;
			}
			let x = e[0];
			if (x === "*" || x === "_") {
				let h = t.length - e.length;
				if (Re(this.tokenizer, t, x) <= h) {
					let d = 1;
					for (; d < e.length && e.charCodeAt(d) === x.charCodeAt(0);) d++;
					let m = e.substring(0, d), w = n.at(-1);
					w?.type === "text" && !!w.escaped === this.state.inRawBlock ? (w.raw += m, w.text += m) : n.push({
						type: "text",
						raw: m,
						text: m,
						escaped: this.state.inRawBlock
					}), e = e.substring(d), c = x, l = !0;
					continue;
				}
			} else if (x === "~") {
				let h = t.length - e.length;
				if (Oe(this.tokenizer, t) <= h) {
					let d = 1;
					for (; d < e.length && e.charCodeAt(d) === 126;) d++;
					let m = e.substring(0, d), w = n.at(-1);
					w?.type === "text" && !!w.escaped === this.state.inRawBlock ? (w.raw += m, w.text += m) : n.push({
						type: "text",
						raw: m,
						text: m,
						escaped: this.state.inRawBlock
					}), e = e.substring(d), c = x, l = !0;
					continue;
				}
			}
			if (u = this.tokenizer.emStrong(e, t, c)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.codespan(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.br(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.del(e, t, c)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			if (u = this.tokenizer.autolink(e)) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			let b = 1 / 0, f = 1 / 0;
			if (i && !this.state.inLink) {
				let h = s - e.length;
				for (; o && o.index + o[0].length <= h;) o = i.next().value;
				o && (b = o.index + o[1].length - h, f = o.index + o[0].length - h);
			}
			if (!this.state.inLink && (!r || b <= 0 || r.urlStart.test(e)) && (u = this.tokenizer.url(e))) {
				e = e.substring(u.raw.length), n.push(u);
				continue;
			}
			let k = e;
			if (this.options.extensions?.startInline) {
				let h = 1 / 0, R = e.slice(1), d;
				this.options.extensions.startInline.forEach((m) => {
					d = m.call({ lexer: this }, R), typeof d == "number" && d >= 0 && (h = Math.min(h, d));
				}), h < 1 / 0 && h >= 0 && (k = e.substring(0, h + 1));
			}
			if (b > 0 && f < k.length && (k = k.slice(0, b)), u = r ? ve(k, r.text, this.state.inRawBlock) : this.tokenizer.inlineText(k), u) {
				if (e = e.substring(u.raw.length), u.raw.slice(-1) !== "_") {
					let R = u.raw, d = R.charCodeAt(R.length - 1);
					c = d >= 56320 && d <= 57343 && R.length >= 2 && R.charCodeAt(R.length - 2) >= 55296 && R.charCodeAt(R.length - 2) <= 56319 ? R.slice(-2) : R.slice(-1);
				}
				l = !0;
				let h = n.at(-1);
				h?.type === "text" ? (h.raw += u.raw, h.text += u.text) : n.push(u);
				continue;
			}
			if (e) {
				this.#r(e.charCodeAt(0));
				break;
			}
		}
		return n;
	}
	#s(e, t) {
		let { blockSkip: n, tag: r, autolink: s } = this.tokenizer.rules.inline, i = "", o = 0, l, c = t.lastIndexOf(">"), p;
		for (n.lastIndex = 0; l = n.exec(e);) {
			let u = l.index + (l[2] ? l[2].length : 0), x = l.index + l[0].length;
			if (e.charAt(u) === "<") {
				if (l[0] === "<" && (p ??= [
					t.lastIndexOf("-->"),
					t.lastIndexOf("?>"),
					t.lastIndexOf("]]>")
				]), u > c || p && l[0] === "<" && (t.startsWith("<!--", u) && p[0] < u || t.startsWith("<?", u) && p[1] < u || t.startsWith("<![CDATA[", u) && p[2] < u)) {
					n.lastIndex = u + 1;
					continue;
				}
				let b = t.slice(u), f = r.exec(b) || s.exec(b);
				if (!f) {
					n.lastIndex = u + 1;
					continue;
				}
				x = u + f[0].length, n.lastIndex = x;
			}
			i += e.slice(o, u) + "[" + "a".repeat(x - u - 2) + "]", o = x;
		}
		return i + e.slice(o);
	}
	#i(e) {
		let t = e;
		if (this.tokens.links && e.includes("[")) {
			let n = this.tokenizer.rules.inline.reflinkSearch, r = (s) => {
				let i = s.lastIndexOf("[");
				if (!Object.hasOwn(this.tokens.links, ae(s.slice(i + 1, -1), this.options.pedantic))) return s;
				if (i > 1 && s.charAt(0) !== "!") {
					let o = s.slice(1, i - 1);
					if (this.#e(o)) return "[" + o.replace(n, r) + "][" + "a".repeat(s.length - i - 2) + "]";
				}
				return "[" + "a".repeat(s.length - 2) + "]";
			};
			t = t.replace(n, r);
		}
		return t = t.replace(this.tokenizer.rules.inline.anyPunctuationOutsideCode, (n, r, s) => s ? "+".repeat(n.length) : r ? r + n.slice(r.length, -r.length).replaceAll("`", "+") + r : n), t = this.#s(t, e), t = this.options.hooks?.emStrongMask?.call({ lexer: this }, t) ?? t, t;
	}
	#r(e) {
		let t = "Infinite loop on byte: " + e;
		if (this.options.silent) console.error(t);
		else throw new Error(t);
	}
};
function We(a, e = !1) {
	let t;
	for (let n = 0; n < a.length; n++) {
		let r = a[n], s = r;
		if (r.type === "codespan" || r.type === "escape" || e && r.type === "text") {
			let i = S(r.text, !0);
			i !== r.text && (s = {
				...r,
				text: i
			});
		} else if (r.type === "link" && r.autolink) {
			let i = S(r.text, !0), o = r.tokens, l = o && (o.length === 1 && o[0].type === "text" && o[0].text === r.text ? i !== r.text ? [{
				...o[0],
				text: i
			}] : o : We(o, !0));
			(i !== r.text || l !== o) && (s = l !== o ? {
				...r,
				text: i,
				tokens: l
			} : {
				...r,
				text: i
			});
		} else if ("tokens" in r && r.tokens) {
			let i = We(r.tokens, e);
			i !== r.tokens && (s = {
				...r,
				tokens: i
			});
		}
		s !== r ? (t || (t = a.slice(0, n)), t.push(s)) : t && t.push(r);
	}
	return t || a;
}
var j = class {
	options;
	parser;
	constructor(e) {
		this.options = e || E;
	}
	space(e) {
		return "";
	}
	code({ text: e, lang: t, escaped: n }) {
		let r = (t || "").trim().match(O.notSpaceStart)?.[0], s = e ? e.replace(O.endingNewline, "") + `
` : "";
		return r ? "<pre><code class=\"language-" + S(r) + "\">" + (n ? s : S(s, !0)) + `</code></pre>
` : "<pre><code>" + (n ? s : S(s, !0)) + `</code></pre>
`;
	}
	blockquote({ tokens: e }) {
		return `<blockquote>
${this.parser.parse(e)}</blockquote>
`;
	}
	html({ text: e }) {
		return e;
	}
	def(e) {
		return "";
	}
	heading({ tokens: e, depth: t }) {
		return `<h${t}>${this.parser.parseInline(e)}</h${t}>
`;
	}
	hr(e) {
		return `<hr>
`;
	}
	list(e) {
		let t = e.ordered, n = e.start, r = "";
		for (let o = 0; o < e.items.length; o++) {
			let l = e.items[o];
			r += this.listitem(l);
		}
		let s = t ? "ol" : "ul", i = t && n !== 1 ? " start=\"" + n + "\"" : "";
		return "<" + s + i + `>
` + r + "</" + s + `>
`;
	}
	listitem(e) {
		return `<li>${this.parser.parse(e.tokens)}</li>
`;
	}
	checkbox({ checked: e }) {
		return "<input " + (e ? "checked=\"\" " : "") + "disabled=\"\" type=\"checkbox\"> ";
	}
	paragraph({ tokens: e }) {
		return `<p>${this.parser.parseInline(e)}</p>
`;
	}
	table(e) {
		let t = "", n = "";
		for (let s = 0; s < e.header.length; s++) n += this.tablecell(e.header[s]);
		t += this.tablerow({ text: n });
		let r = "";
		for (let s = 0; s < e.rows.length; s++) {
			let i = e.rows[s];
			n = "";
			for (let o = 0; o < i.length; o++) n += this.tablecell(i[o]);
			r += this.tablerow({ text: n });
		}
		return r && (r = `<tbody>${r}</tbody>`), `<table>
<thead>
` + t + `</thead>
` + r + `</table>
`;
	}
	tablerow({ text: e }) {
		return `<tr>
${e}</tr>
`;
	}
	tablecell(e) {
		let t = this.parser.parseInline(e.tokens), n = e.header ? "th" : "td";
		return (e.align ? `<${n} align="${e.align}">` : `<${n}>`) + t + `</${n}>
`;
	}
	strong({ tokens: e }) {
		return `<strong>${this.parser.parseInline(e)}</strong>`;
	}
	em({ tokens: e }) {
		return `<em>${this.parser.parseInline(e)}</em>`;
	}
	codespan({ text: e }) {
		return `<code>${S(e, !0)}</code>`;
	}
	br(e) {
		return "<br>";
	}
	del({ tokens: e }) {
		return `<del>${this.parser.parseInline(e)}</del>`;
	}
	link({ href: e, title: t, text: n, tokens: r, autolink: s }) {
		let i = s ? S(n, !0) : this.parser.parseInline(r), o = He(e);
		if (o === null) return i;
		e = S(o, s);
		let l = "<a href=\"" + e + "\"";
		return t && (l += " title=\"" + S(t) + "\""), l += ">" + i + "</a>", l;
	}
	image({ href: e, title: t, text: n, tokens: r }) {
		r && (n = this.parser.parseInline(We(r), this.parser.textRenderer));
		let s = He(e);
		if (s === null) return S(n);
		e = s;
		let i = `<img src="${S(e)}" alt="${S(n)}"`;
		return t && (i += ` title="${S(t)}"`), i += ">", i;
	}
	text(e) {
		return "tokens" in e && e.tokens ? this.parser.parseInline(e.tokens) : "escaped" in e && e.escaped ? e.text : S(e.text);
	}
};
var F = class {
	parser;
	strong({ text: e, tokens: t }) {
		return t ? this.parser.parseInline(t, this) : e;
	}
	em({ text: e, tokens: t }) {
		return t ? this.parser.parseInline(t, this) : e;
	}
	codespan({ text: e }) {
		return e;
	}
	del({ text: e, tokens: t }) {
		return t ? this.parser.parseInline(t, this) : e;
	}
	html({ text: e }) {
		return e;
	}
	text({ text: e }) {
		return e;
	}
	link({ text: e, tokens: t }) {
		return t ? this.parser.parseInline(t, this) : e;
	}
	image({ text: e, tokens: t }) {
		return t ? this.parser.parseInline(t, this) : e;
	}
	br() {
		return `
`;
	}
	checkbox({ raw: e }) {
		return e;
	}
};
var I = class a {
	options;
	renderer;
	textRenderer;
	constructor(e) {
		this.options = e || E, this.options.renderer = this.options.renderer || new j(), this.renderer = this.options.renderer, this.renderer.options = this.options, this.renderer.parser = this, this.textRenderer = new F(), this.textRenderer.parser = this;
	}
	static parse(e, t) {
		return new a(t).parse(e);
	}
	static parseInline(e, t) {
		return new a(t).parseInline(e);
	}
	parse(e) {
		this.renderer.parser = this;
		let t = "";
		for (let n = 0; n < e.length; n++) {
			let r = e[n], s = this.options.extensions?.renderers;
			if (s && Object.hasOwn(s, r.type) && s[r.type]) {
				let o = r, l = s[o.type].call({ parser: this }, o);
				if (l !== !1 || ![
					"space",
					"hr",
					"heading",
					"code",
					"table",
					"blockquote",
					"list",
					"checkbox",
					"html",
					"def",
					"paragraph",
					"text"
				].includes(o.type)) {
					t += l === !1 ? "" : l ?? "";
					continue;
				}
			}
			let i = r;
			switch (i.type) {
				case "space":
					t += this.renderer.space(i);
					break;
				case "hr":
					t += this.renderer.hr(i);
					break;
				case "heading":
					t += this.renderer.heading(i);
					break;
				case "code":
					t += this.renderer.code(i);
					break;
				case "table":
					t += this.renderer.table(i);
					break;
				case "blockquote":
					t += this.renderer.blockquote(i);
					break;
				case "list":
					t += this.renderer.list(i);
					break;
				case "checkbox":
					t += this.renderer.checkbox(i);
					break;
				case "html":
					t += this.renderer.html(i);
					break;
				case "def":
					t += this.renderer.def(i);
					break;
				case "paragraph":
					t += this.renderer.paragraph(i);
					break;
				case "text":
					t += this.renderer.text(i);
					break;
				default: {
					let o = "Token with \"" + i.type + "\" type was not found.";
					if (this.options.silent) return console.error(o), "";
					throw new Error(o);
				}
			}
		}
		return t;
	}
	parseInline(e, t = this.renderer) {
		t.parser = this;
		let n = "";
		for (let r = 0; r < e.length; r++) {
			let s = e[r], i = this.options.extensions?.renderers;
			if (i && Object.hasOwn(i, s.type) && i[s.type]) {
				let l = i[s.type].call({ parser: this }, s);
				if (l !== !1 || ![
					"escape",
					"html",
					"link",
					"image",
					"checkbox",
					"strong",
					"em",
					"codespan",
					"br",
					"del",
					"text"
				].includes(s.type)) {
					n += l === !1 ? "" : l ?? "";
					continue;
				}
			}
			let o = s;
			switch (o.type) {
				case "escape":
					n += t.text(o);
					break;
				case "html":
					n += t.html(o);
					break;
				case "link":
					n += t.link(o);
					break;
				case "image":
					n += t.image(o);
					break;
				case "checkbox":
					n += t.checkbox(o);
					break;
				case "strong":
					n += t.strong(o);
					break;
				case "em":
					n += t.em(o);
					break;
				case "codespan":
					n += t.codespan(o);
					break;
				case "br":
					n += t.br(o);
					break;
				case "del":
					n += t.del(o);
					break;
				case "text":
					n += t.text(o);
					break;
				default: {
					let l = "Token with \"" + o.type + "\" type was not found.";
					if (this.options.silent) return console.error(l), "";
					throw new Error(l);
				}
			}
		}
		return n;
	}
};
var B = class {
	options;
	block;
	constructor(e) {
		this.options = e || E;
	}
	static passThroughHooks = new Set([
		"preprocess",
		"postprocess",
		"processAllTokens",
		"emStrongMask"
	]);
	static passThroughHooksRespectAsync = new Set([
		"preprocess",
		"postprocess",
		"processAllTokens"
	]);
	preprocess(e) {
		return e;
	}
	postprocess(e) {
		return e;
	}
	processAllTokens(e) {
		return e;
	}
	emStrongMask(e) {
		return e;
	}
	provideLexer(e = this.block) {
		return e ? _.lex : _.lexInline;
	}
	provideParser(e = this.block) {
		return e ? I.parse : I.parseInline;
	}
};
var In = new Set(["options", "parser"]);
var Cn = new Set([
	"options",
	"rules",
	"lexer"
]);
var $n = new Set(["options", "block"]);
function X(a, e) {
	if (Array.isArray(e)) for (let t = 0; t < e.length; t++) a.push(e[t]);
	else a.push(e);
}
var fe = class {
	#e = 0;
	defaults = ne();
	options = this.setOptions;
	parse = this.#t(!0);
	parseInline = this.#t(!1);
	Parser = I;
	Renderer = j;
	TextRenderer = F;
	Lexer = _;
	Tokenizer = L;
	Hooks = B;
	constructor(...e) {
		this.use(...e);
	}
	walkTokens(e, t) {
		return this.walkTokensWithExtensions(e, t, this.defaults.extensions);
	}
	walkTokensWithExtensions(e, t, n) {
		let r = [];
		for (let s of e) switch (X(r, t.call(this, s)), s.type) {
			case "table": {
				let i = s;
				for (let o of i.header) X(r, this.walkTokensWithExtensions(o.tokens, t, n));
				for (let o of i.rows) for (let l of o) X(r, this.walkTokensWithExtensions(l.tokens, t, n));
				break;
			}
			case "list": {
				let i = s;
				X(r, this.walkTokensWithExtensions(i.items, t, n));
				break;
			}
			default: {
				let i = s, o = n?.childTokens && Object.hasOwn(n.childTokens, i.type) ? n.childTokens[i.type] : void 0;
				o ? o.forEach((l) => {
					if (i[l]) {
						let c = i[l].flat(1 / 0);
						X(r, this.walkTokensWithExtensions(c, t, n));
					}
				}) : i.tokens && X(r, this.walkTokensWithExtensions(i.tokens, t, n));
			}
		}
		return r;
	}
	use(...e) {
		let t = this.defaults.extensions || {
			renderers: Object.create(null),
			childTokens: Object.create(null)
		};
		return e.forEach((n) => {
			let r = { ...n };
			if (r.async = this.defaults.async || r.async || !1, n.extensions && (n.extensions.forEach((s) => {
				if (!s.name) throw new Error("extension name required");
				if ("renderer" in s && s.renderer) {
					let i = s.renderer, o = t.renderers[s.name];
					o ? t.renderers[s.name] = function(...l) {
						let c = i.apply(this, l);
						return c === !1 && (c = o.apply(this, l)), c;
					} : t.renderers[s.name] = i;
				}
				if ("tokenizer" in s && s.tokenizer) {
					if (!s.level || s.level !== "block" && s.level !== "inline") throw new Error("extension level must be 'block' or 'inline'");
					let i = t[s.level];
					i ? i.unshift(s.tokenizer) : t[s.level] = [s.tokenizer], s.start && (s.level === "block" ? t.startBlock ? t.startBlock.push(s.start) : t.startBlock = [s.start] : s.level === "inline" && (t.startInline ? t.startInline.push(s.start) : t.startInline = [s.start]));
				}
				"childTokens" in s && s.childTokens && (t.childTokens[s.name] = s.childTokens);
			}), r.extensions = t), n.renderer) {
				let s = this.defaults.renderer || new j(this.defaults);
				for (let i in n.renderer) {
					if (!(i in s) || i in Object.prototype) throw new Error(`renderer '${i}' does not exist`);
					if (In.has(i)) continue;
					let o = i, l = n.renderer[o];
					if (l === void 0) continue;
					let c = s[o];
					s[o] = (...p) => {
						let u = l.apply(s, p);
						return u === !1 && (u = c.apply(s, p)), u === !1 ? "" : u ?? "";
					};
				}
				r.renderer = s;
			}
			if (n.tokenizer) {
				let s = this.defaults.tokenizer || new L(this.defaults);
				for (let i in n.tokenizer) {
					if (!(i in s) || i in Object.prototype) throw new Error(`tokenizer '${i}' does not exist`);
					if (Cn.has(i)) continue;
					let o = i, l = n.tokenizer[o];
					if (l === void 0) continue;
					let c = s[o];
					s[o] = (...p) => {
						let u = l.apply(s, p);
						return u === !1 && (u = c.apply(s, p)), u;
					};
				}
				r.tokenizer = s;
			}
			if (n.hooks) {
				let s = this.defaults.hooks || new B();
				for (let i in n.hooks) {
					if (!(i in s) || i in Object.prototype) throw new Error(`hook '${i}' does not exist`);
					if ($n.has(i)) continue;
					let o = i, l = n.hooks[o];
					if (l === void 0) continue;
					let c = s[o];
					if (B.passThroughHooks.has(i)) {
						let p = B.passThroughHooksRespectAsync.has(i);
						s[o] = function(u) {
							let x = (this && typeof this == "object" ? "options" in this && this.options ? this : "lexer" in this ? this.lexer?.options?.hooks : void 0 : void 0) ?? s;
							if (p && x.options.async) return (async () => {
								let f = await l.call(x, u);
								return c.call(x, f);
							})();
							let b = l.call(x, u);
							return c.call(x, b);
						};
					} else s[o] = function(...p) {
						let u = this && typeof this == "object" && this.options ? this : s;
						if (u.options.async) return (async () => {
							let b = await l.apply(u, p);
							return b === !1 && (b = await c.apply(u, p)), b;
						})();
						let x = l.apply(u, p);
						return x === !1 && (x = c.apply(u, p)), x;
					};
				}
				r.hooks = s;
			}
			if (n.walkTokens) {
				let s = this.defaults.walkTokens, i = n.walkTokens;
				r.walkTokens = function(o) {
					let l = [];
					return X(l, i.call(this, o)), s && X(l, s.call(this, o)), l;
				};
			}
			this.defaults = {
				...this.defaults,
				...r
			};
		}), this;
	}
	setOptions(e) {
		return this.defaults = {
			...this.defaults,
			...e
		}, this;
	}
	lexer(e, t) {
		return _.lex(e, t ?? this.defaults);
	}
	parser(e, t) {
		return I.parse(e, t ?? this.defaults);
	}
	#t(e) {
		return (n, r) => {
			let s = { ...r }, i = {
				...this.defaults,
				...s
			}, o = this.#n(!!i.silent, !!i.async);
			if (this.defaults.async === !0 && s.async === !1) return o(new Error("marked(): The async option was set to true by an extension. Remove async: false from the parse options object to return a Promise."));
			if (typeof n > "u" || n === null) return o(new Error("marked(): input parameter is undefined or null"));
			if (typeof n != "string") return o(new Error("marked(): input parameter is of type " + Object.prototype.toString.call(n) + ", string expected"));
			if (i.hooks && ((i.async || this.#e || i.hooks !== this.defaults.hooks) && Object.getPrototypeOf(i.hooks) === B.prototype && (i.hooks = Object.assign(Object.create(B.prototype), i.hooks)), i.hooks.options = i, i.hooks.block = e), i.async) return (async () => {
				let c = i.hooks ? await i.hooks.preprocess(n) : n, u = await (i.hooks ? await i.hooks.provideLexer(e) : e ? _.lex : _.lexInline)(c, i), x = i.hooks ? await i.hooks.processAllTokens(u) : u;
				i.walkTokens && await Promise.all(this.walkTokensWithExtensions(x, i.walkTokens, i.extensions));
				let f = await (i.hooks ? await i.hooks.provideParser(e) : e ? I.parse : I.parseInline)(x, i);
				return i.hooks ? await i.hooks.postprocess(f) : f;
			})().catch(o);
			let l = i.hooks;
			try {
				l && (this.#e++, n = l.preprocess(n));
				let p = (i.hooks ? i.hooks.provideLexer(e) : e ? _.lex : _.lexInline)(n, i);
				i.hooks && (p = i.hooks.processAllTokens(p)), i.walkTokens && this.walkTokensWithExtensions(p, i.walkTokens, i.extensions);
				let x = (i.hooks ? i.hooks.provideParser(e) : e ? I.parse : I.parseInline)(p, i);
				return i.hooks && (x = i.hooks.postprocess(x)), x;
			} catch (c) {
				return o(c);
			} finally {
				l && this.#e--;
			}
		};
	}
	#n(e, t) {
		return (n) => {
			let r = n instanceof Error ? n : new Error(String(n)), s = r.message + `
Please report this to https://github.com/markedjs/marked.`;
			if (e) {
				let i = "<p>An error occurred:</p><pre>" + S(s, !0) + "</pre>";
				return t ? Promise.resolve(i) : i;
			}
			try {
				r.message = s;
			} catch {}
			if (t) return Promise.reject(r);
			throw r;
		};
	}
};
var ee = new fe();
function P(a, e) {
	return ee.parse(a, e);
}
function Ln(a, e) {
	return ee.parseInline(a, e);
}
P.options = P.setOptions = function(a) {
	return ee.setOptions(a), P.defaults = ee.defaults, Se(P.defaults), P;
};
P.getDefaults = ne;
P.defaults = E;
function An(...a) {
	return ee.use(...a), P.defaults = ee.defaults, Se(P.defaults), P;
}
P.use = An;
P.walkTokens = function(a, e) {
	return ee.walkTokens(a, e);
};
P.parseInline = Ln;
P.Parser = I;
P.parser = I.parse;
P.Renderer = j;
P.TextRenderer = F;
P.Lexer = _;
P.lexer = _.lex;
P.Tokenizer = L;
P.Hooks = B;
P.parse = P;
P.options;
P.setOptions;
P.walkTokens;
P.parseInline;
I.parse;
_.lex;
var ParseError = class extends Error {
	constructor(message, options) {
		super(message), this.name = "ParseError", this.type = options.type, this.field = options.field, this.value = options.value, this.line = options.line;
	}
};
var LF = 10;
var CR = 13;
var SPACE = 32;
function noop(_arg) {}
function createParser(config) {
	if (typeof config == "function") throw new TypeError("`config` must be an object, got a function instead. Did you mean `createParser({onEvent: fn})`?");
	const { onEvent = noop, onError = noop, onRetry = noop, onComment, maxBufferSize } = config, pendingFragments = [];
	let pendingFragmentsLength = 0, isFirstChunk = !0, id, data = "", dataLines = 0, eventType, terminated = !1;
	function feed(chunk) {
		if (terminated) throw new Error("Cannot feed parser: it was terminated after exceeding the configured max buffer size. Call `reset()` to resume parsing.");
		if (isFirstChunk && (isFirstChunk = !1, chunk.charCodeAt(0) === 239 && chunk.charCodeAt(1) === 187 && chunk.charCodeAt(2) === 191 && (chunk = chunk.slice(3))), pendingFragments.length === 0) {
			const trailing2 = processLines(chunk);
			trailing2 !== "" && (pendingFragments.push(trailing2), pendingFragmentsLength = trailing2.length), checkBufferSize();
			return;
		}
		if (chunk.indexOf(`
`) === -1 && chunk.indexOf("\r") === -1) {
			pendingFragments.push(chunk), pendingFragmentsLength += chunk.length, checkBufferSize();
			return;
		}
		pendingFragments.push(chunk);
		const input = pendingFragments.join("");
		pendingFragments.length = 0, pendingFragmentsLength = 0;
		const trailing = processLines(input);
		trailing !== "" && (pendingFragments.push(trailing), pendingFragmentsLength = trailing.length), checkBufferSize();
	}
	function checkBufferSize() {
		maxBufferSize !== void 0 && (pendingFragmentsLength + data.length <= maxBufferSize || (terminated = !0, pendingFragments.length = 0, pendingFragmentsLength = 0, id = void 0, data = "", dataLines = 0, eventType = void 0, onError(new ParseError(`Buffered data exceeded max buffer size of ${maxBufferSize} characters`, { type: "max-buffer-size-exceeded" }))));
	}
	function processLines(chunk) {
		let searchIndex = 0;
		if (chunk.indexOf("\r") === -1) {
			let lfIndex = chunk.indexOf(`
`, searchIndex);
			for (; lfIndex !== -1;) {
				if (searchIndex === lfIndex) {
					dataLines > 0 && onEvent({
						id,
						event: eventType,
						data
					}), id = void 0, data = "", dataLines = 0, eventType = void 0, searchIndex = lfIndex + 1, lfIndex = chunk.indexOf(`
`, searchIndex);
					continue;
				}
				const firstCharCode = chunk.charCodeAt(searchIndex);
				if (isDataPrefix(chunk, searchIndex, firstCharCode)) {
					const valueStart = chunk.charCodeAt(searchIndex + 5) === SPACE ? searchIndex + 6 : searchIndex + 5, value = chunk.slice(valueStart, lfIndex);
					if (dataLines === 0 && chunk.charCodeAt(lfIndex + 1) === LF) {
						onEvent({
							id,
							event: eventType,
							data: value
						}), id = void 0, data = "", eventType = void 0, searchIndex = lfIndex + 2, lfIndex = chunk.indexOf(`
`, searchIndex);
						continue;
					}
					data = dataLines === 0 ? value : `${data}
${value}`, dataLines++;
				} else isEventPrefix(chunk, searchIndex, firstCharCode) ? eventType = chunk.slice(chunk.charCodeAt(searchIndex + 6) === SPACE ? searchIndex + 7 : searchIndex + 6, lfIndex) || void 0 : parseLine(chunk, searchIndex, lfIndex);
				searchIndex = lfIndex + 1, lfIndex = chunk.indexOf(`
`, searchIndex);
			}
			return chunk.slice(searchIndex);
		}
		for (; searchIndex < chunk.length;) {
			const crIndex = chunk.indexOf("\r", searchIndex), lfIndex = chunk.indexOf(`
`, searchIndex);
			let lineEnd = -1;
			if (crIndex !== -1 && lfIndex !== -1 ? lineEnd = crIndex < lfIndex ? crIndex : lfIndex : crIndex !== -1 ? crIndex === chunk.length - 1 ? lineEnd = -1 : lineEnd = crIndex : lfIndex !== -1 && (lineEnd = lfIndex), lineEnd === -1) break;
			parseLine(chunk, searchIndex, lineEnd), searchIndex = lineEnd + 1, chunk.charCodeAt(searchIndex - 1) === CR && chunk.charCodeAt(searchIndex) === LF && searchIndex++;
		}
		return chunk.slice(searchIndex);
	}
	function parseLine(chunk, start, end) {
		if (start === end) {
			dispatchEvent();
			return;
		}
		const firstCharCode = chunk.charCodeAt(start);
		if (isDataPrefix(chunk, start, firstCharCode)) {
			const valueStart = chunk.charCodeAt(start + 5) === SPACE ? start + 6 : start + 5, value2 = chunk.slice(valueStart, end);
			data = dataLines === 0 ? value2 : `${data}
${value2}`, dataLines++;
			return;
		}
		if (isEventPrefix(chunk, start, firstCharCode)) {
			eventType = chunk.slice(chunk.charCodeAt(start + 6) === SPACE ? start + 7 : start + 6, end) || void 0;
			return;
		}
		if (firstCharCode === 105 && chunk.charCodeAt(start + 1) === 100 && chunk.charCodeAt(start + 2) === 58) {
			const value2 = chunk.slice(chunk.charCodeAt(start + 3) === SPACE ? start + 4 : start + 3, end);
			value2.includes("\0") || (id = value2);
			return;
		}
		if (firstCharCode === 58) {
			if (onComment) {
				const line2 = chunk.slice(start, end);
				onComment(line2.slice(chunk.charCodeAt(start + 1) === SPACE ? 2 : 1));
			}
			return;
		}
		const line = chunk.slice(start, end), fieldSeparatorIndex = line.indexOf(":");
		if (fieldSeparatorIndex === -1) {
			processField(line, "", line);
			return;
		}
		const field = line.slice(0, fieldSeparatorIndex), offset = line.charCodeAt(fieldSeparatorIndex + 1) === SPACE ? 2 : 1;
		processField(field, line.slice(fieldSeparatorIndex + offset), line);
	}
	function processField(field, value, line) {
		switch (field) {
			case "event":
				eventType = value || void 0;
				break;
			case "data":
				data = dataLines === 0 ? value : `${data}
${value}`, dataLines++;
				break;
			case "id":
				value.includes("\0") || (id = value);
				break;
			case "retry":
				/^\d+$/.test(value) ? onRetry(parseInt(value, 10)) : onError(new ParseError(`Invalid \`retry\` value: "${value}"`, {
					type: "invalid-retry",
					value,
					line
				}));
				break;
			default: onError(new ParseError(`Unknown field "${field.length > 20 ? `${field.slice(0, 20)}\u2026` : field}"`, {
				type: "unknown-field",
				field,
				value,
				line
			}));
		}
	}
	function dispatchEvent() {
		dataLines > 0 && onEvent({
			id,
			event: eventType,
			data
		}), id = void 0, data = "", dataLines = 0, eventType = void 0;
	}
	function reset(options = {}) {
		if (options.consume && pendingFragments.length > 0) {
			const incompleteLine = pendingFragments.join("");
			parseLine(incompleteLine, 0, incompleteLine.length);
		}
		isFirstChunk = !0, id = void 0, data = "", dataLines = 0, eventType = void 0, pendingFragments.length = 0, pendingFragmentsLength = 0, terminated = !1;
	}
	return {
		feed,
		reset
	};
}
function isDataPrefix(chunk, i, firstCharCode) {
	return firstCharCode === 100 && chunk.charCodeAt(i + 1) === 97 && chunk.charCodeAt(i + 2) === 116 && chunk.charCodeAt(i + 3) === 97 && chunk.charCodeAt(i + 4) === 58;
}
function isEventPrefix(chunk, i, firstCharCode) {
	return firstCharCode === 101 && chunk.charCodeAt(i + 1) === 118 && chunk.charCodeAt(i + 2) === 101 && chunk.charCodeAt(i + 3) === 110 && chunk.charCodeAt(i + 4) === 116 && chunk.charCodeAt(i + 5) === 58;
}
export { GitBranch as $, ShieldQuestionMark as A, k$2 as At, Pencil as B, Undo2 as C, Bell as Ct, SquarePen as D, Archive as Dt, SquareTerminal as E, ArrowDown as Et, ScrollText as F, ListChecks as G, MessageSquare as H, Scale as I, Inbox as J, KeyRound as K, QrCode as L, Settings as M, Server as N, Smartphone as O, $ as Ot, Search as P, GitFork as Q, Plug as R, Wallet as S, BookOpen as St, Square as T, ArrowUp as Tt, MessageSquareReply as U, MessagesSquare as V, ListTodo as W, Globe as X, ImagePlus as Y, GitPullRequestArrow as Z, s$1 as _, ChevronLeft as _t, useSignal as a, FileCheck as at, Wrench as b, Brain as bt, p as c, Copy as ct, createClient as d, Circle as dt, Folder as et, A$1 as f, CircleQuestionMark as ft, j$3 as g, ChevronRight as gt, d$1 as h, CircleCheck as ht, useComputed as i, FileDiff as it, ShieldCheck as j, SlidersHorizontal as k, J$1 as kt, x as l, Compass as lt, b$2 as m, CircleDot as mt, _ as n, FilePlus as nt, f$1 as o, Ellipsis as ot, _$3 as p, CircleExclamationPoint as pt, Info as q, a as r, FilePen as rt, n as s, Download as st, createParser as t, FileText as tt, y$1 as u, ClockExclamationPoint as ut, y$2 as v, Check as vt, TriangleExclamationPoint as w, Ban as wt, WifiOff as x, Bot as xt, X$1 as y, CheckCheck as yt, Plus as z };
