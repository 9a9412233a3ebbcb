export function Logo() {
  return (
    <span class="logo">
      <svg viewBox="0 0 32 32" aria-hidden="true">
        <rect width="32" height="32" rx="8" />
        <path d="M9 23v-5M16 23V13M23 23V9" />
      </svg>
      <span>Griddle</span>
    </span>
  );
}
