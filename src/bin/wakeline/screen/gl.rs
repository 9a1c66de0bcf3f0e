//! The program's raw GL: a context with no display, the driver's name and errors, and reading pixels.

#![allow(unsafe_code)]

use std::ffi::CStr;

use miniquad::{GlContext, gl};

use crate::failure::{Failure, Outcome};

pub const PACKAGES: &str =
    "on Debian or Ubuntu, install libegl1 libegl-mesa0 libgl1 libglx-mesa0 libgl1-mesa-dri";

/// A GL context that is current on this thread. That is all that each call here needs to be sound.
pub struct Gl {
    pub context: GlContext,
}

impl Gl {
    /// Call it from miniquad's start-up callback, where the window's context is current.
    pub fn of_window() -> Self {
        Self { context: GlContext::new() }
    }

    #[cfg(target_os = "linux")]
    pub fn without_display() -> Outcome<Self> {
        let missing =
            |cause: String| Failure::running(format!("cannot start OpenGL ({cause}); {PACKAGES}"));
        make_surfaceless_context_current().map_err(|error| missing(error.to_string()))?;
        Ok(Self::of_window())
    }

    #[cfg(not(target_os = "linux"))]
    pub fn without_display() -> Outcome<Self> {
        Err(Failure::running("`render` needs Linux; here, take a screenshot in `wakeline demo`"))
    }

    pub fn driver(&self) -> String {
        const RENDERER: gl::GLenum = 0x1f01;
        let name = unsafe { gl::glGetString(RENDERER) };
        // The driver's string ends in a zero, and lasts as long as the context.
        let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name.cast()) });
        name.map_or("unknown".into(), CStr::to_string_lossy).into_owned()
    }

    pub fn largest_texture(&self) -> u32 {
        let mut side = 0;
        unsafe { gl::glGetIntegerv(gl::GL_MAX_TEXTURE_SIZE, &mut side) };
        side as u32
    }

    /// Whether the driver has run out of memory since this was last asked.
    pub fn ran_out_of_memory(&self) -> bool {
        const OUT_OF_MEMORY: gl::GLenum = 0x0505;
        let errors = std::iter::repeat_with(|| unsafe { gl::glGetError() });
        errors.take(16).take_while(|&error| error != 0).any(|error| error == OUT_OF_MEMORY)
    }

    /// Waits until all that was asked for has been drawn.
    pub fn finish(&self) {
        unsafe { gl::glFinish() };
    }

    /// The pass in progress, as RGB with the top row first.
    pub fn read_pixels(&self, (width, height): (u32, u32)) -> Vec<u8> {
        let mut pixels = vec![[0_u8; 4]; width as usize * height as usize];
        let format = gl::GL_RGBA;
        let out = pixels.as_mut_ptr().cast();
        // `pixels` has room for exactly this many of RGBA.
        unsafe {
            gl::glReadPixels(0, 0, width as i32, height as i32, format, gl::GL_UNSIGNED_BYTE, out)
        };
        let rows = pixels.chunks(width as usize).rev();
        let rgb = rows.flatten().map(|&[red, green, blue, _]| [red, green, blue]);
        rgb.collect::<Vec<_>>().into_flattened()
    }
}

#[cfg(target_os = "linux")]
fn make_surfaceless_context_current() -> Result<(), Box<dyn std::error::Error>> {
    use khronos_egl as egl;
    const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

    // Leaked, because the GL functions point into the library for as long as the process lives.
    let egl = Box::leak(Box::new(unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }?));
    let display = unsafe {
        egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])
    }?;
    egl.initialize(display)?;
    egl.bind_api(egl::OPENGL_API)?;
    let wanted =
        [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT, egl::NONE];
    let config =
        egl.choose_first_config(display, &wanted)?.ok_or("no EGL configuration draws OpenGL")?;
    let context = egl.create_context(display, config, None, &[egl::NONE])?;
    egl.make_current(display, None, None, Some(context))?;
    gl::load_gl_funcs(|name| {
        // On Linux the two calling conventions are one.
        egl.get_proc_address(name).map(|function| unsafe {
            std::mem::transmute::<extern "system" fn(), unsafe extern "C" fn()>(function)
        })
    });
    Ok(())
}
