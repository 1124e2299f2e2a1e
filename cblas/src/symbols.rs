//! The exported functions. Each decodes its arguments and calls a generic routine.

/// Defines the symbols of routines from a table.
///
/// An entry has the generic routine, the element types, the parameters, the kind of result, and for
/// each interface one symbol per type. The `_sub` interfaces store the result through a last pointer.
/// A parameter is `name: kind`, and an array's is followed by `[its stride]`; `layout;` comes first
/// where C has it.
macro_rules! export {
    ($(
        #[doc = $doc:literal]
        $routine:path [$($type:ident),+] $parameters:tt -> $result:tt $interfaces:tt
    )*) => {$(
        export!(@interfaces {$doc $routine [] $parameters $result} [$($type)+] $interfaces);
    )*};
    (@interfaces $entry:tt $types:tt { $($interface:ident: $($symbol:ident),+;)+ }) => {
        $(export!(@types $interface $entry $types [$($symbol)+]);)+
    };
    (@types $interface:ident $entry:tt [$($type:ident)+] [$($symbol:ident)+]) => {
        $(export!(@symbol $interface $symbol $type $entry);)+
    };
    (@symbol c $symbol:ident $type:ident {$doc:literal $routine:path [] (layout; $($rest:tt)*) $result:tt}) => {
        export!(@symbol c $symbol $type {$doc $routine [] (layout: flag, $($rest)*) $result});
    };
    (@symbol fortran $symbol:ident $type:ident {$doc:literal $routine:path [] (layout; $($rest:tt)*) $result:tt}) => {
        export!(@symbol fortran $symbol $type {$doc $routine [crate::argument::Layout::ColumnMajor] ($($rest)*) $result});
    };
    (@symbol c_sub $($rest:tt)*) => { export!(@function c [result] $($rest)*); };
    (@symbol fortran_sub $($rest:tt)*) => { export!(@function fortran [result] $($rest)*); };
    (@symbol $language:ident $($rest:tt)*) => { export!(@function $language [] $($rest)*); };
    (@function $language:ident [$($out:ident)?] $symbol:ident $type:ident {
        $doc:literal $routine:path [$($implied:expr)?]
        ($($name:ident: $kind:ident $([$stride:ident])?),*) $result:tt
    }) => {
        #[doc = $doc]
        ///
        /// # Safety
        /// Every pointer is valid for what the BLAS specifies that this routine does with it.
        #[unsafe(no_mangle)]
        #[allow(unused_mut, unused_variables, unused_assignments, unused_unsafe, clippy::unused_unit)]
        pub unsafe extern "C" fn $symbol(
            $($name: raw!($language $kind $type), $($stride: raw!($language int $type),)?)*
            $($out: *mut returned!($language $result $type))?
        ) -> returned!($($out)? $language $result $type) {
            // SAFETY: the caller's.
            let call = || unsafe {
                let mut position = 0;
                $(
                    position += 1;
                    let $name = decode!($kind $type $name, position);
                    $(
                        position += 1;
                        let $name = Array::with_stride($name, decode!(int $type $stride, position), position);
                    )?
                )*
                $routine($($implied,)? $($name),*)
            };
            let value = call().unwrap_or_else(|argument| {
                report::illegal(concat!(stringify!($symbol), "\0"), argument);
                Default::default()
            });
            deliver!(value $($out)?)
        }
    };
}

/// The type in which a language passes a kind of parameter.
macro_rules! raw {
    (c flag $type:ident) => { c_int };
    (fortran flag $type:ident) => { *const c_char };
    (c int $type:ident) => { c_int };
    (fortran int $type:ident) => { *const c_int };
    (c real $type:ident) => { real!($type) };
    (fortran real $type:ident) => { *const real!($type) };
    (c scalar f32) => { f32 };
    (c scalar f64) => { f64 };
    ($language:ident scalar $type:ident) => { *const $type };
    ($language:ident input $type:ident) => { *const $type };
    ($language:ident output $type:ident) => { *mut $type };
    ($language:ident pointer $type:ident) => { *const $type };
    ($language:ident variable $type:ident) => { *mut $type };
    ($language:ident real_variable $type:ident) => { *mut real!($type) };
}

/// The type in which a language gets a kind of result.
macro_rules! returned {
    ($out:ident $language:ident $result:tt $type:ident) => {
        ()
    };
    ($language:ident () $type:ident) => {
        ()
    };
    ($language:ident scalar $type:ident) => {
        $type
    };
    ($language:ident real $type:ident) => {
        real!($type)
    };
    ($language:ident double $type:ident) => {
        f64
    };
    (c index $type:ident) => {
        usize
    };
    (fortran index $type:ident) => {
        c_int
    };
}

macro_rules! real {
    (Complex32) => {
        f32
    };
    (Complex64) => {
        f64
    };
    ($real:ident) => {
        $real
    };
}

/// What the routine takes for a parameter. Its own signature decides, but for the element type.
macro_rules! decode {
    (pointer $type:ident $raw:ident, $position:ident) => {
        $raw
    };
    (variable $type:ident $raw:ident, $position:ident) => {
        $raw
    };
    (real_variable $type:ident $raw:ident, $position:ident) => {
        $raw
    };
    (input $type:ident $raw:ident, $position:ident) => {
        Input::at($raw.cast_mut())
    };
    (output $type:ident $raw:ident, $position:ident) => {
        Output::at($raw)
    };
    (scalar $type:ident $raw:ident, $position:ident) => {
        <$type>::decode($raw).ok_or(Illegal($position))?
    };
    ($kind:ident $type:ident $raw:ident, $position:ident) => {
        Decode::decode($raw).ok_or(Illegal($position))?
    };
}

macro_rules! deliver {
    ($value:ident) => {
        Into::into($value)
    };
    ($value:ident $out:ident) => {
        // SAFETY: the caller's.
        unsafe { $out.write(Into::into($value)) }
    };
}

mod level1;
mod level2;
mod level3;

use std::ffi::{c_char, c_int};

use ferroblas::{Complex32, Complex64};
pub use level1::*;
pub use level2::*;
pub use level3::*;

use crate::argument::{Decode, Illegal};
use crate::array::{Array, Input, Output};
use crate::report;
